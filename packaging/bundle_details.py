"""What Windows shows under Properties, Details."""

from wqdesk import __version__


def version_details(file_name: str) -> object:
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*map(int, __version__.split(".")[:3]), 0)
    texts = {
        "ProductName": "wqdesk",
        "FileDescription": "wqdesk",
        "Comments": "Same-day estimates of slow water-quality tests",
        "ProductVersion": __version__,
        "FileVersion": __version__,
        "OriginalFilename": file_name,
    }
    # 0409 and 04B0 stand for English and Unicode.
    table = info.StringTable("040904B0", [info.StringStruct(*pair) for pair in texts.items()])
    return info.VSVersionInfo(
        info.FixedFileInfo(filevers=numbers, prodvers=numbers),
        [info.StringFileInfo([table]), info.VarFileInfo([info.VarStruct("Translation", [0x0409, 0x04B0])])],
    )
