// SPDX-License-Identifier: GPL-2.0
/* Actors that replace the flight recorder, and save overwrite rings, while drivers come and go. */
#include "stress.h"

bool change_flight(void)
{
	static const char *const settings[] = { "example:*,faults", "*:rx,cs", "migrations",
						"off" };

	require(write_file(FLIGHT_PARAMETER, settings[random_below(ARRAY_SIZE(settings))]));
	random_pause(8000);
	return true;
}

/* It fails while the recorder is off. */
bool read_flight(void)
{
	random_pause(1000);
	if (!run_shell("cat /dev/perfx-flight >/tmp/flight.data", false))
		return false;
	require(run_shell("perfx-read check -i /tmp/flight.data", true));
	return true;
}

/* The driver can go while the recorder is setting its events up. */
bool save_overwrite_rings(void)
{
	if (run_shell("perfx-record -B -ag --overwrite -m 2 -e faults -c 5 -e 'example:*' "
		      "-o /tmp/saved.data -- sh -c 'sleep 1; kill -USR2 $PPID; sleep 1' "
		      "2>/tmp/saved.said",
		      false)) {
		require(run_shell("perfx-read check -i /tmp/saved.data", true));
		return true;
	}
	require(run_shell("cat /tmp/saved.said; grep -q 'no loaded driver' /tmp/saved.said", true));
	return false;
}
