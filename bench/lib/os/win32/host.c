#include "lib/base/text.h"
#include "lib/os/win32/win32.h"

#include <winternl.h>

#define SNAPSHOT_BYTE_LIMIT (256U << 20)

/* The VM's process cannot be opened without an administrator's rights, but this list has it. */
static char *process_snapshot(void)
{
	for (ULONG size = 1U << 20; size <= SNAPSHOT_BYTE_LIMIT; size *= 2) {
		char *snapshot = xcalloc(size, 1);

		if (NT_SUCCESS(NtQuerySystemInformation(SystemProcessInformation, snapshot, size,
							NULL)))
			return snapshot;
		free(snapshot);
	}
	return NULL;
}

struct host_processes host_processes(void)
{
	AUTO_FREE char *snapshot = process_snapshot();
	struct host_processes all = {0};

	for (const char *at = snapshot; at;) {
		const SYSTEM_PROCESS_INFORMATION *entry = (const void *)at;

		all.items = xreallocarray(all.items, all.count + 1, sizeof(*all.items));
		all.items[all.count++] = (struct host_process){
			.id = (uintptr_t)entry->UniqueProcessId,
			.parent_id = (uintptr_t)entry->InheritedFromUniqueProcessId,
			.started = entry->CreateTime.QuadPart,
			.resident_bytes = entry->VirtualMemoryCounters.WorkingSetSize,
			.name = narrow_text(entry->ImageName.Buffer ? entry->ImageName.Buffer
								    : L""),
		};
		at = entry->NextEntryOffset ? at + entry->NextEntryOffset : NULL;
	}
	return all;
}

const struct host_process *host_find_process(const struct host_processes *all, uint64_t id)
{
	for (size_t i = 0; i < all->count; i++)
		if (all->items[i].id == id)
			return &all->items[i];
	return NULL;
}

void host_processes_free(struct host_processes *all)
{
	for (size_t i = 0; i < all->count; i++)
		free(all->items[i].name);
	free(all->items);
	*all = (struct host_processes){0};
}

bool host_has_ancestor(const char *name)
{
	AUTO_PROCESSES all = host_processes();
	const struct host_process *child = host_find_process(&all, GetCurrentProcessId());

	for (size_t steps = 0; child && steps < all.count; steps++) {
		const struct host_process *parent = host_find_process(&all, child->parent_id);

		/* A dead parent's id passes to younger processes. */
		if (!parent || parent->started > child->started)
			return false;
		if (text_equal_nocase(parent->name, name))
			return true;
		child = parent;
	}
	return false;
}

const char *host_power_source(void)
{
	SYSTEM_POWER_STATUS power;

	if (!GetSystemPowerStatus(&power) || power.ACLineStatus > 1)
		return NULL;
	return power.ACLineStatus ? "mains" : "battery";
}

void host_keep_awake(bool awake)
{
	/* With Modern Standby, a screen that goes dark is sleep. */
	SetThreadExecutionState(ES_CONTINUOUS |
				(awake ? ES_SYSTEM_REQUIRED | ES_DISPLAY_REQUIRED : 0));
}

void host_discard_typed_input(void)
{
	FlushConsoleInputBuffer(GetStdHandle(STD_INPUT_HANDLE));
}
