#include "build_config.h"
#include "host/wslconfig/compose.h"
#include "host/wslconfig/config.h"
#include "lib/base/random.h"
#include "lib/base/text.h"
#include "lib/os/file.h"
#include "support/expected.h"
#include "support/unit.h"

static char *problems_as_text(const struct wslconfig *config, bool warned_only)
{
	AUTO_LIST found = {0};

	for (size_t i = 0; i < config->problem_count; i++)
		if (config->problems[i].wsl_warns || !warned_only)
			list_addf(&found, "%u:%s", config->problems[i].line,
				  config->problems[i].kind);
	return found.count ? list_join(&found, ",") : xstrdup("(none)");
}

static char *setting_as_text(const struct wslconfig *config, const char *key)
{
	const json_t *value = json_object_get(config->settings, key);
	struct buffer text = {0};

	if (!json_is_string(value))
		return value ? json_dumps(value, JSON_ENCODE_ANY) : xstrdup("(unset)");
	for (const char *at = json_string_value(value); *at; at++)
		buffer_printf(&text, (unsigned char)*at < ' ' ? "<%02X>" : "%c", *at);
	return buffer_take(&text);
}

static void check_row(const char *path, const char *key, const char *value)
{
	AUTO_BUFFER bytes = {0};
	AUTO_WSLCONFIG config = {0};

	assert_true(os_read_file(path, WSLCONFIG_BYTE_LIMIT, &bytes, NULL));
	wslconfig_parse(bytes.data, bytes.length, &config);

	AUTO_FREE char *found = text_equal(key, "wsl_warnings") ? problems_as_text(&config, true)
								: setting_as_text(&config, key);

	if (!text_equal(found, value))
		fail_msg("%s: %s is %s, not %s", path, key, found, value);
}

static void reads_the_sample_files(void **state)
{
	for_each_expected("wslconfig", check_row);
}

static void follows_the_grammar(void **state)
{
	static const struct {
		const char *text, *key, *value, *problems;
	} rows[] = {
		{" [WSL2] # x\n\tMEMORY = \"2\"G", "wsl2.memory", "2147483648", "(none)"},
		{"[wsl2]\rmemory=1T\r", "wsl2.memory", "1099511627776", "(none)"},
		{"[wsl2]\n# a\rmemory=1G\n", "wsl2.memory", "(unset)", "(none)"},
		{"[wsl2]\nmemory=4gb\nmemory=4GB", "wsl2.memory", "(unset)",
		 "2:bad-size,3:duplicate"},
		{"[wsl2]\nmemory=\"4GB\nmemory=1GB", "wsl2.memory", "1073741824", "2:bad-line"},
		{"[wsl2]\nmemory=4096", "wsl2.memory", "4096", "2:implausible-size"},
		{"[wsl2]\nswap=00", "wsl2.swap", "(unset)", "2:bad-size"},
		{"[wsl2]\nswap=1BB", "wsl2.swap", "(unset)", "2:bad-size"},
		{"[wsl2]\nprocessors=0x10", "wsl2.processors", "16", "(none)"},
		{"[wsl2]\nprocessors=010", "wsl2.processors", "8", "2:octal"},
		{"[wsl2]\nprocessors=08", "wsl2.processors", "(unset)", "2:bad-int"},
		{"[wsl2]\nprocessors=9999999999", "wsl2.processors", "2147483647", "(none)"},
		{"[wsl2]\nvmSwitch=\" a#b \" # c", "wsl2.vmSwitch", " a#b ", "(none)"},
		{"[wsl2]\nvmSwitch=a \\\n b\nx=1", "wsl2.vmSwitch", "a  b", "4:unknown-key"},
		{"[wsl2]\nswapFile=C:\\\nswap=0", "wsl2.swapFile", "C:swap=0", "3:joined-line"},
		{"[wsl2]\nkernel=C:/\xC5\x81/k", "wsl2.kernel", "C:/A/k", "2:non-ascii"},
		{"[wsl2]\nkernel=C:/C#/k", "wsl2.kernel", "C:/C", "2:cut-value"},
		{"[wsl2]\nkernel=%HOME%/k", "wsl2.kernel", "%HOME%/k", "2:bad-path"},
		{"[wsl2]\nkernel=C:/k\\", "wsl2.kernel", "(unset)", "2:bad-escape"},
		{"[wsl2]\nkernelModules=C:/m", "wsl2.kernelModules", "C:/m",
		 "2:modules-without-kernel"},
		{"[wsl2]\nmacAddress=02-00-00:00-00-01", "wsl2.macAddress", "(unset)",
		 "2:bad-address"},
		{"[wsl2]\n[ general ]\nswap=0", "wsl2.swap", "0", "2:bad-line"},
		{"[wsl2]\n[general ]\nswap=0", "wsl2.swap", "(unset)", "2:bad-line,3:unknown-key"},
		{"[abcd]\n[wsl2x\nswap=0", "wsl2.swap", "0", "2:bad-line"},
		{"[wsl2] ; x\nswap=0", "wsl2.swap", "(unset)", "1:bad-line,2:unknown-key"},
		{"[wsl2]\n\x1Aswap=0", "wsl2.swap", "(unset)", "(none)"},
		{"\xFE\xFF", "wsl2.swap", "(unset)", "1:bad-encoding"},
		{"", "wsl2.swap", "(unset)", "(none)"},
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		AUTO_WSLCONFIG config;

		wslconfig_parse(rows[i].text, strlen(rows[i].text), &config);

		AUTO_FREE char *value = setting_as_text(&config, rows[i].key);
		AUTO_FREE char *problems = problems_as_text(&config, false);

		if (!text_equal(value, rows[i].value) || !text_equal(problems, rows[i].problems))
			fail_msg("%s\ngives %s and %s", rows[i].text, value, problems);
	}
}

static void corrects_lines(void **state)
{
	static const char *const rows[][2] = {
		{"memory=4gb", "memory=4GB"},
		{"memory = 1.5 GiB", "memory=1536MB"},
		{"memory=4096", "memory=4096MB"},
		{"memory=8", "memory=8GB"},
		{"memory=4GB ; cap", "memory=4GB # cap"},
		{"memory: 4GB", "memory=4GB"},
		{"memory='4GB'", "memory=4GB"},
		{"memory=\"4GB", "memory=4GB"},
		{"memory=lots", NULL},
		{"memory=100MB", NULL},
		{"wsl2.processors=2", "processors=2"},
		{"procesors=2", "processors=2"},
		{"swpa=0", "swap=0"},
		{"cpus=2", "processors=2"},
		{"networkMode=mirrored", "networkingMode=mirrored"},
		{"kernelCmdLine=quiet", "kernelCommandLine=quiet"},
		{"ipv4=true", NULL},
		{"systemd=true", "# systemd=true"},
		{"processors=010", "processors=10"},
		{"virtiofs=yes", "virtiofs=true"},
		{"kernel=C:\\Users\\\\a b\\bzImage", "kernel=C:\\\\Users\\\\a b\\\\bzImage"},
		{"kernel=C:\\tools\\bzImage", "kernel=C:\\\\tools\\\\bzImage"},
		{"kernel=\\\\server\\k", "kernel=\\\\\\\\server\\\\k"},
		{"kernel=C:/C#/k", "kernel=\"C:/C#/k\""},
		{"kernel=C:/\xC3\xBC/k", NULL},
		{"kernelCommandLine=a=b ; trial", "kernelCommandLine=a=b # trial"},
		{";swap=0", "#swap=0"},
		{"pageReporting=false", "# pageReporting=false"},
		{"sparseVhd=true", "[experimental]\nsparseVhd=true\n[wsl2]"},
		{"[ experimental ] ; new", "[experimental] # new"},
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		AUTO_FREE char *text = xformat("[wsl2]\n%s\n", rows[i][0]);
		AUTO_WSLCONFIG config;

		wslconfig_parse(text, strlen(text), &config);
		if (config.problem_count != 1 || !text_equal(config.problems[0].fix, rows[i][1]))
			fail_msg("%s becomes %s", rows[i][0],
				 config.problem_count ? config.problems[0].fix : "no problem");
	}
}

static void knows_what_one_setting_does_to_another(void **state)
{
	static const char *const rows[][2] = {
		{"networkingMode=mirrored\nlocalhostForwarding=false", "3:warned,2:host-dependent"},
		{"localhostForwarding=true", "(none)"},
		{"networkingMode=Mirrored\nfirewall=false", "3:overridden,2:host-dependent"},
		{"firewall=false", "(none)"},
		{"firewall=true", "2:host-dependent"},
		{"networkingMode=bridged", "2:warned"},
		{"networkingMode=bridged\nvmSwitch=a\nipv6=true", "(none)"},
		{"networkingMode=bridged\nvmSwitch=a\ndnsTunneling=true", "4:overridden"},
		{"vmSwitch=a", "2:unused"},
		{"virtio=false\nvirtiofs=true", "3:overridden"},
		{"virtio=false\nnetworkingMode=virtioproxy", "3:warned"},
		{"virtio9p=true", "2:warned"},
		{"virtio9p=false\nvirtiofs=true", "(none)"},
		{"safeMode=true\nswap=1GB\nkernel=C:/k", "2:warned,3:overridden,4:overridden"},
		{"safeMode=true\nswap=0\nmemory=1GB", "2:warned"},
		{"systemDistro=C:/s.vhdx", "2:refused"},
		{"systemDistro=C:/s.VHD", "(none)"},
		{"swap=0\nswapFile=C:/s.vhdx", "3:unused"},
		{"[experimental]\nsparseVhd=true", "3:warned"},
		{"[experimental]\nhostAddressLoopback=true", "3:overridden"},
		{"[experimental]\nignoredPorts=53\nnetworkingMode=mirrored", "4:host-dependent"},
		{"dnsTunneling=false\n[experimental]\nbestEffortDnsParsing=true", "4:overridden"},
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		AUTO_FREE char *text = xformat("[wsl2]\n%s\n", rows[i][0]);
		AUTO_WSLCONFIG config;

		wslconfig_parse(text, strlen(text), &config);
		wslconfig_advise(&config);

		AUTO_FREE char *problems = problems_as_text(&config, false);

		if (!text_equal(problems, rows[i][1]))
			fail_msg("%s\ngives %s", rows[i][0], problems);
	}
}

static void composes_over_the_fixed_file(void **state)
{
	AUTO_LIST settings = {0};
	AUTO_WSLCONFIG config = {0};
	struct error error;

	list_add_many(&settings, "wsl2.processors=3", "WSL2.Processors=4", "wsl2.virtiofs=1",
		      "experimental.networkingMode=None", "general.instanceIdleTimeout=-1", NULL);

	struct wslconfig_changes changes = {.kernel = "C:\\tools\\C#\\bzImage",
					    .modules = "C:\\new\\m.vhdx",
					    .cmdline = "a=\"b c\"",
					    .settings = &settings};
	AUTO_FREE char *text = wslconfig_compose(&changes, &error);

	assert_contains(text, "memory=4GB\n");
	wslconfig_parse(text, strlen(text), &config);
	assert_int_equal(config.problem_count, 0);
	assert_int_equal(wslconfig_number(&config, "wsl2.processors"), 4);
	assert_int_equal(wslconfig_number(&config, "general.instanceIdleTimeout"), -1);
	assert_true(wslconfig_flag(&config, "wsl2.virtiofs", false));
	assert_false(wslconfig_flag(&config, "wsl2.guiApplications", true));
	assert_string_equal(wslconfig_text(&config, "wsl2.networkingMode"), "none");
	assert_string_equal(wslconfig_text(&config, "wsl2.kernel"), changes.kernel);
	assert_string_equal(wslconfig_text(&config, "wsl2.kernelModules"), changes.modules);
	assert_string_equal(wslconfig_text(&config, "wsl2.kernelCommandLine"), changes.cmdline);
}

static void any_boot_arguments_read_back(void **state)
{
	static const char alphabet[] = " \"\\#=[]'ntb";
	uint64_t seed = 1;

	for (int round = 0; round < 500; round++) {
		char cmdline[9] = "";
		AUTO_WSLCONFIG config = {0};

		for (size_t i = 0; i < sizeof(cmdline) - 1; i++)
			cmdline[i] = alphabet[random_below(&seed, sizeof(alphabet) - 1)];

		AUTO_FREE char *text =
			wslconfig_compose(&(struct wslconfig_changes){.cmdline = cmdline}, NULL);

		assert_non_null(text);
		wslconfig_parse(text, strlen(text), &config);
		assert_string_equal(wslconfig_text(&config, "wsl2.kernelCommandLine"), cmdline);
	}
}

static void refuses_what_wsl_would_misread(void **state)
{
	static const char *const rows[][2] = {
		{"wsl2.memory=4gb", "Write wsl2.memory=4GB"},
		{"wsl2.memory=4096", "Write wsl2.memory=4096MB"},
		{"wsl2.memory=0", "give a size"},
		{"wsl2.processors=0", "from 1 to"},
		{"memory=4GB", "Write wsl2.memory=4GB"},
		{"wsl2.sparseVhd=true", "Write experimental.sparseVhd=true"},
		{"wsl2.colour=red", "cannot apply it"},
		{"boot.systemd=true", "no such setting"},
		{"wsl2.a b=1", "no such setting"},
		{"wsl2.colour=red\nswap=0", "printable ASCII"},
		{"wsl2.memory", "SECTION.KEY=VALUE"},
		{"wsl2.kernel=C:\\k", "use --kernel"},
		{"wsl2.vmSwitch=a\nmemory=1GB", "control character"},
		{"wsl2.virtiofs=true", "cannot apply it"},
	};
	struct resources resources;
	struct error error;

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		AUTO_LIST settings = {0};

		list_add(&settings, rows[i][0]);
		assert_false(wslconfig_resources(&settings, RESOURCE_KEYS, &resources, &error));
		assert_contains(error.message, rows[i][1]);
	}
	assert_null(
		wslconfig_compose(&(struct wslconfig_changes){.kernel = "C:\\\xC3\xBC"}, &error));
	assert_contains(error.message, "outside ASCII");
	assert_null(wslconfig_compose(&(struct wslconfig_changes){.modules = "C:\\m"}, &error));
	assert_contains(error.message, "needs kernel");
}

static void gives_the_resources(void **state)
{
	AUTO_LIST settings = {0};
	struct resources resources;

	list_add(&settings, "wsl2.memory=512MB");
	assert_true(wslconfig_resources(&settings, RESOURCE_KEYS, &resources, NULL));
	assert_int_equal(resources.cpus, CONFIG_CPUS);
	assert_int_equal(resources.memory_bytes, 512 << 20);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_the_sample_files),
		cmocka_unit_test(follows_the_grammar),
		cmocka_unit_test(corrects_lines),
		cmocka_unit_test(knows_what_one_setting_does_to_another),
		cmocka_unit_test(composes_over_the_fixed_file),
		cmocka_unit_test(any_boot_arguments_read_back),
		cmocka_unit_test(refuses_what_wsl_would_misread),
		cmocka_unit_test(gives_the_resources),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
