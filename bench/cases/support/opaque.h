/* Keeps the compiler from doing a case's work in advance, or only once. */
#pragma once

#define OPAQUE(variable) __asm__ volatile("" : "+r"(variable) : : "memory")
