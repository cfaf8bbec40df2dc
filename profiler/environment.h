/* Settings for the library, and for a program that the command runs. Both die on failure. */
#pragma once

void set_variable(const char *name, const char *value);
/* To a list that colons divide. */
void append_to_variable(const char *name, const char *item);
