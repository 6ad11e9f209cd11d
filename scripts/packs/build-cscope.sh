#!/bin/sh
# Builds cscope without its full-screen interface, which would need ncurses.
no_screen=$PWD/config/packs/no-screen
. scripts/packs/workshop.sh

enter_copy_of cscope
cd src
for feature in DIRENT_H FCNTL_H GETCWD GETOPT_LONG LSTAT MEMCPY MEMSET REGCOMP SIGNAL_H SIGSETJMP \
	SNPRINTF STDARG_H STDLIB_H STRCHR STRERROR STRING_H SYS_STAT_H SYS_TYPES_H UNISTD_H \
	VASPRINTF VSNPRINTF; do
	echo "#define HAVE_$feature 1"
done >config.h
rm gscope.c scanner.c snprintf.c
quietly "$work/cc" -I. -I"$no_screen" -DHAVE_CONFIG_H -DSTDC_HEADERS -D_GNU_SOURCE -DLinux \
	./*.c -o cscope
install -D cscope "$out/bin/cscope"
keep_licence cscope ../COPYING
