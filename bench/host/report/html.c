/* One page that needs no network and no script. */
#include "host/compare/names.h"
#include "host/report/forest.h"
#include "host/report/formats.h"
#include "host/report/sections.h"
#include "lib/base/text.h"
#include "lib/base/unicode.h"

static const char head[] =
	"<!DOCTYPE html>\n<html lang='en'>\n<meta charset='utf-8'>\n"
	"<meta name='viewport' content='width=device-width,initial-scale=1'>\n"
	"<meta http-equiv='Content-Security-Policy' "
	"content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
	"<style>\n"
	":root{color-scheme:light dark;--page:#fff;--text:#1b1f24;--soft:#59636e;--rule:#dfe3e8;"
	"--panel:#f2f4f7;--band:#e3e8ef;--worse:#b93a0b;--better:#0a5fc2;--note:#fff4cc}\n"
	"@media(prefers-color-scheme:dark){:root{--page:#0f1319;--text:#e6eaf0;--soft:#9aa5b1;"
	"--rule:#2a313b;--panel:#181e27;--band:#252e3b;--worse:#ff9460;--better:#6cb6ff;"
	"--note:#3b3110}}\n"
	"body{background:var(--page);color:var(--text);font:14px/1.5 system-ui,sans-serif;"
	"max-width:1200px;margin:0 auto;padding:24px;overflow-wrap:break-word}\n"
	"h1{font-size:24px;line-height:1.25;margin:8px 0}h2{font-size:16px;margin:22px 0 6px}\n"
	"p,ul{margin:6px 0}ul{padding-left:20px}\n"
	".notice{background:var(--note);padding:6px 12px;border-radius:6px;font-weight:600}\n"
	"pre{background:var(--panel);padding:10px 12px;border-radius:6px;white-space:pre-wrap}\n"
	".scroll{overflow-x:auto}\n"
	"table{border-collapse:collapse;font-size:13px;font-variant-numeric:tabular-nums}\n"
	"td,th{padding:3px 10px;text-align:left;border-bottom:1px solid var(--rule)}\n"
	"thead th,small,.key{color:var(--soft);font-weight:400}\n"
	"tbody th{background:var(--panel)}.r{text-align:right;white-space:nowrap}\n"
	".forest{width:100%}.forest td,.forest th{padding:0 6px;white-space:nowrap}\n"
	".forest thead th{white-space:normal;line-height:1.2}\n"
	".forest .plot{width:40%;min-width:360px;padding:0}\n"
	".plot>svg{display:block;width:100%;height:28px}svg{overflow:visible}\n"
	"text{fill:var(--soft);font-size:11px;text-anchor:middle}\n"
	".tick{stroke:var(--rule)}.zero{stroke:var(--soft)}.margin{fill:var(--band)}\n"
	".base{fill:none;stroke:var(--soft)}.other{fill:currentColor;opacity:.7}\n"
	".interval{fill:currentColor}\n"
	".estimate{fill:var(--page);stroke:currentColor;stroke-width:1.5}\n"
	".worse .mark{color:var(--worse)}.better .mark{color:var(--better)}\n"
	".worse .estimate,.better .estimate{fill:currentColor}\n"
	".worse .mark,.better .mark{font-weight:700}\n"
	".inconclusive .mark,.too-few-boots .mark{color:var(--soft)}\n"
	".key{font-size:12px}.key span{margin-right:16px;display:inline-block}\n"
	"</style>\n";

static void print_text(FILE *out, const char *text)
{
	AUTO_FREE char *clean = utf8_printable(text);

	for (const char *at = clean; *at; at++) {
		if (*at == '<' || *at == '>' || *at == '&' || *at == '"' || *at == '\'')
			fprintf(out, "&#%d;", *at);
		else
			fputc(*at, out);
	}
}

static void print_between(FILE *out, const char *before, const char *text, const char *after)
{
	fputs(before, out);
	print_text(out, text);
	fputs(after, out);
}

static void print_heading(FILE *out, const char *text)
{
	print_between(out, "<h2>", text, "</h2>\n");
}

static void print_paragraph(FILE *out, const char *text)
{
	print_between(out, "<p>", text, "</p>\n");
}

static void print_command(FILE *out, const char *text)
{
	print_between(out, "<pre>", text, "</pre>\n");
}

static void print_list(FILE *out, const struct string_list *items)
{
	fputs("<ul>\n", out);
	for (size_t i = 0; i < items->count; i++)
		print_between(out, "<li>", items->items[i], "</li>\n");
	fputs("</ul>\n", out);
}

static void print_grid(FILE *out, const struct grid *grid)
{
	fputs("<div class='scroll'><table><thead>\n", out);
	for (size_t i = 0; i < grid->count; i++) {
		const struct string_list *row = &grid->rows[i];
		const char *tag = i == 0 || row->count == 1 ? "th" : "td";

		fputs("<tr>", out);
		for (size_t column = 0; column < row->count; column++) {
			fprintf(out, "<%s%s", tag,
				grid_aligns_right(grid, column) ? " class='r'" : "");
			if (row->count == 1)
				fprintf(out, " colspan='%u'", (unsigned)grid->rows[0].count);
			print_between(out, ">", row->items[column], "");
			fprintf(out, "</%s>", tag);
		}
		fputs(i ? "</tr>\n" : "</tr></thead><tbody>\n", out);
	}
	fputs("</tbody></table></div>\n", out);
}

static void print_key(FILE *out, const struct pair *pair)
{
	print_between(out, "<p class='key'><span>&#9675; a boot of ", pair->base->name, "</span>");
	print_between(out, "<span>&#9679; a boot of ", pair->other->name, "</span>");
	fputs("<span>&#9671; the change, on its 95% interval; &#9670; if better or worse</span>"
	      "<span>shaded: the margin</span><span>&#8593; higher is better</span>"
	      "<span>detectable: the least change these boots could have "
	      "shown</span></p>\n",
	      out);
}

static void print_forest_header(FILE *out, const struct pair *pair)
{
	fputs("<div class='scroll'><table class='forest'><thead><tr><th>metric</th>", out);
	print_between(out, "<th class='r'>", pair->base->name, "</th>");
	print_between(out, "<th class='r'>", pair->other->name, "</th>");
	fputs("<th>unit</th><th class='plot'></th>"
	      "<th class='r'>change</th><th>verdict</th><th class='r'>detectable</th></tr>"
	      "</thead><tbody>\n",
	      out);
}

static void print_forest_row(FILE *out, const struct pair *pair, const struct axis *axis,
			     const struct change *change)
{
	struct short_text gaps = gaps_text(pair, change);

	fprintf(out, "<tr class='%s'>", verdict_name(change->verdict));
	print_between(out, "<td>", change->name, "");
	if (*gaps.text)
		print_between(out, " <small>(", gaps.text, ")</small>");
	fprintf(out, "</td><td class='r'>%s</td><td class='r'>%s</td>",
		number_text(change->base->median).text, number_text(change->other->median).text);
	print_between(out, "<td><small>", change->base->unit,
		      change->base->better == BETTER_HIGHER
			      ? " <span title='higher is better'>&#8593;</span>"
			      : "");
	fputs("</small></td><td class='plot mark'>", out);
	forest_print_change(out, axis, change);
	fprintf(out,
		"</td><td class='r mark' title='95%% interval: %s'>%s</td><td class='mark'>%s</td>"
		"<td class='r'><small>%s</small></td></tr>\n",
		interval_text(change).text, change_size_text(change).text,
		verdict_text(pair, change).text, percent_text(change->detectable).text);
}

static void print_forest(FILE *out, const struct comparison *comparison, const struct pair *pair)
{
	AUTO_FREE char *title =
		xformat("Metrics: %s against %s", pair->other->name, pair->base->name);
	AUTO_FREE char *previous = NULL;
	struct axis axis = forest_axis(pair, comparison->names.count);

	print_heading(out, title);
	print_key(out, pair);
	print_forest_header(out, pair);
	for (size_t i = 0; i < comparison->names.count; i++) {
		const struct change *change = &pair->changes[i];
		AUTO_FREE char *group = name_group(change->name);

		if (change->reason)
			continue;
		if (!text_equal(group, previous)) {
			print_between(out, "<tr><th colspan='4'>", group, "</th><th class='plot'>");
			forest_print_scale(out, &axis);
			fputs("</th><th colspan='3'></th></tr>\n", out);
			result_set_text(&previous, group);
		}
		print_forest_row(out, pair, &axis, change);
	}
	fputs("</tbody></table></div>\n", out);
}

void report_html(const struct comparison *comparison, FILE *out)
{
	static const struct page_style style = {print_heading, print_paragraph, print_list,
						print_grid, print_command};
	struct page page = {&style, out};

	fputs(head, out);
	for (size_t i = 0; i < comparison->pair_count; i++) {
		AUTO_FREE char *headline = pair_headline(&comparison->pairs[i]);

		if (i == 0)
			print_between(out, "<title>guestbench: ", headline, "</title>\n<main>\n");
		print_between(out, "<h1>", headline, "</h1>\n");
		tell_method(&page, comparison, &comparison->pairs[i]);
	}
	if (comparison->emulated)
		print_between(out, "<p class='notice'>", EMULATED_NOTICE, "</p>\n");
	tell_context(&page, comparison);
	for (size_t i = 0; i < comparison->pair_count; i++)
		if (comparison->pairs[i].compared)
			print_forest(out, comparison, &comparison->pairs[i]);
	tell_details(&page, comparison);
	fputs("</main>\n</html>\n", out);
}
