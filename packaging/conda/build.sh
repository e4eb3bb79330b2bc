# The recipe's script. The library and the programs go where cmake --install puts them, and the
# Python package finds them there.
set -eu
borrowed=$PWD/borrowed
packaging/borrow "$borrowed" "$PREFIX"
install -D "$borrowed/lib/libcivetweb.so.1" -t "$PREFIX/lib/spimray"

"$PYTHON" -m pip install --no-deps --no-build-isolation --config-settings wheel.cmake=false .
rm "$PREFIX/bin/spimray" # the wheel's launcher
rm "$SP_DIR"/spimray-*.dist-info/direct_url.json

PKG_CONFIG_PATH="$borrowed/lib/pkgconfig" cmake -B build -G Ninja \
    -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_INSTALL_LIBDIR=lib \
    -DCMAKE_PREFIX_PATH="$PREFIX;$borrowed" -DCMAKE_INSTALL_RPATH="$PREFIX/lib/spimray" \
    -DSPIMRAY_INSTALLER=conda
cmake --build build --parallel "$CPU_COUNT"
cmake --install build --strip
