#!/bin/sh
# Builds tcc, with our musl as the C library that it compiles against.
. scripts/packs/workshop.sh

enter_copy_of tcc
quietly ./configure --cc="$work/cc" --extra-cflags=-O1 --prefix=/opt/dev --config-musl \
	--sysincludepaths='/opt/dev/include:{B}/include' --libpaths=/opt/dev/lib --crtprefix=/opt/dev/lib
quietly make tcc
quietly C_INCLUDE_PATH="$work/musl/include" make libtcc1.a
install -D tcc "$out/bin/tcc"
install -D -m 644 libtcc1.a "$out/lib/tcc/libtcc1.a"
cp -R include "$out/lib/tcc"
cp -R "$work/musl/include" "$out"
cp "$work"/musl/lib/crt[1in].o "$work"/musl/lib/lib*.a "$out/lib"
keep_licence tcc COPYING

# The image has no dynamic loader, so `cc` always links statically.
printf '#!/bin/sh\nexec /opt/dev/bin/tcc -static "$@"\n' >"$out/bin/cc"
chmod +x "$out/bin/cc"
