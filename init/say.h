/* Lines on standard error, each after "guestbench-init: ". There is no stdio, to stay small. */
#pragma once

/* Joins its arguments, up to a NULL. */
void say(const char *first, ...) __attribute__((sentinel));
/* "cannot ACTION SUBJECT: " and errno's text. */
void say_failure(const char *action, const char *subject);
