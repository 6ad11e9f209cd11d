#!/bin/sh
# Builds git for local work: no network transports, no Perl, no translations.
. scripts/packs/workshop.sh

enter_copy_of zlib
quietly "$work/cc" -c adler32.c crc32.c compress.c uncompr.c deflate.c inf*.c trees.c zutil.c
quietly ar rcD libz.a ./*.o
keep_licence zlib LICENSE

enter_copy_of git
# No sysinfo(), whose header needs the kernel's: git only asks it for the size of a repack.
quietly make -j"$(nproc)" git CC="$work/cc" CFLAGS=-I../zlib LDFLAGS=-L../zlib prefix=/opt/dev \
	NO_CURL=1 NO_EXPAT=1 NO_GETTEXT=1 NO_ICONV=1 NO_OPENSSL=1 NO_PERL=1 NO_PYTHON=1 NO_TCLTK=1 \
	NO_REGEX=NeedsStartEnd HAVE_SYSINFO= COMPUTE_HEADER_DEPENDENCIES=no
install -D git "$out/bin/git"
ln -s git "$out/bin/git-upload-pack"
mkdir -p "$out/share/git-core/templates"
keep_licence git COPYING
