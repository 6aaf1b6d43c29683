"""PyInstaller's own hook takes every plugin, and with them GTK, Wayland and the virtual keyboard."""

from bundle_contents import is_wanted_plugin
from PyInstaller.utils.hooks.qt import add_qt6_dependencies

hiddenimports, binaries, datas = add_qt6_dependencies(__file__)
binaries = [(source, place) for source, place in binaries if is_wanted_plugin(source)]
