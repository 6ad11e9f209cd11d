#!/bin/sh
# Builds GNU make.
. scripts/packs/workshop.sh

enter_copy_of make
# Debian leaves out the manual, but configure still looks for it.
mkdir doc
: >doc/Makefile.in
quietly ./configure CC="$work/cc" CFLAGS= --prefix=/opt/dev --without-guile --disable-nls \
	--disable-load --disable-dependency-tracking
quietly sh build.sh
install -D make "$out/bin/make"
keep_licence make COPYING
