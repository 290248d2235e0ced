// What entry.c and the Go files share. It is not installed.
#ifndef SAGITTA_PRIVATE_H
#define SAGITTA_PRIVATE_H

#include "sagitta.h"

typedef struct {
    char text[2048];
} message;

// Declared here so that the library does not export them.
#pragma GCC visibility push(hidden)
void goVersion(message *);
sagitta_status goOpen(void *, uintptr_t *, message *);
sagitta_status goClose(uintptr_t, message *);
sagitta_status goReconstruct(uintptr_t, void *, sagitta_tracks **, message *);
#pragma GCC visibility pop

#endif
