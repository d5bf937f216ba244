// Notices to a service manager such as systemd, by the protocol of sd_notify(3): a datagram to the
// socket that $NOTIFY_SOCKET names.
#pragma once

// Takes the variable out of the environment, so that a game does not speak for the service.
void manager_find(void);

// Does nothing if there is no manager. A failure is logged, and is no reason to stop.
void manager_tell(const char *notice);
