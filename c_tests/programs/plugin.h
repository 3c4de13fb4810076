// Makes a program reach the library through dlsym. It comes before any other header.

#define _GNU_SOURCE

#include <dlfcn.h>

static void *library;

#define API(function) (__extension__(__typeof__(&function)) dlsym(library, #function))
