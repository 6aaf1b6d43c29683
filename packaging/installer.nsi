; The per-user installer. It needs no admin rights.
;   makensis -DVERSION=1.0.0 packaging/installer.nsi      packs dist/wqdesk as dist/wqdesk-1.0.0-setup.exe
;   wqdesk-1.0.0-setup.exe /S /D=C:\Any folder            installs with no questions

Unicode true
ManifestDPIAware true
RequestExecutionLevel user

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh

!define /ifndef DIST "..\dist"
!define LISTING "Software\Microsoft\Windows\CurrentVersion\Uninstall\wqdesk"
!define CLASSES "Software\Classes"
!define MODEL "wqdesk.Model"

Name "wqdesk"
BrandingText "wqdesk ${VERSION}"
OutFile "${DIST}\wqdesk-${VERSION}-setup.exe"
; $LOCALAPPDATA\wqdesk is not for the program: it holds the user's logbook and settings.
InstallDir "$LOCALAPPDATA\Programs\wqdesk"
InstallDirRegKey HKCU "${LISTING}" InstallLocation

VIProductVersion "${VERSION}.0"
VIAddVersionKey ProductName "wqdesk"
VIAddVersionKey FileDescription "wqdesk installer"
VIAddVersionKey ProductVersion "${VERSION}"
VIAddVersionKey FileVersion "${VERSION}"
VIAddVersionKey LegalCopyright ""

!define MUI_ICON "..\resources\icon.ico"
!define MUI_UNICON "..\resources\icon.ico"
!define MUI_FINISHPAGE_RUN "$INSTDIR\wqdesk.exe"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "This removes the program. Your workbooks, models, logbook and settings stay."
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; A running program's file cannot be opened for writing.
!macro WaitUntilClosed program
  ${DoWhile} ${FileExists} "$INSTDIR\${program}"
    ClearErrors
    FileOpen $0 "$INSTDIR\${program}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${If} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "Close wqdesk, then press Retry." /SD IDCANCEL IDCANCEL`
      Abort "wqdesk is still open."
    ${EndIf}
  ${Loop}
!macroend

; Only the program's own files go: the user may have saved work in the same folder.
!macro RemoveProgram
  !insertmacro WaitUntilClosed wqdesk.exe
  !insertmacro WaitUntilClosed wqdesk.com
  ${If} ${FileExists} "$INSTDIR\_internal\wqdesk\*.*"
    RMDir /r "$INSTDIR\_internal"
  ${EndIf}
  Delete "$INSTDIR\wqdesk.exe"
  Delete "$INSTDIR\wqdesk.com"
  Delete "$INSTDIR\wqdesk.pkg"
  FindFirst $0 $1 "$LOCALAPPDATA\wqdesk\Cache\kernels-*"
  ${DoWhile} $1 != ""
    RMDir /r "$LOCALAPPDATA\wqdesk\Cache\$1"
    FindNext $0 $1
  ${Loop}
  FindClose $0
  RMDir "$LOCALAPPDATA\wqdesk\Cache"
!macroend

Function .onInit
  ${IfNot} ${AtLeastWin10}
    MessageBox MB_ICONSTOP "wqdesk needs Windows 10 or later." /SD IDOK
    Abort
  ${EndIf}
FunctionEnd

Section
  ${If} ${FileExists} "$INSTDIR\_internal\*.*"
  ${AndIfNot} ${FileExists} "$INSTDIR\_internal\wqdesk\*.*"
  ${AndIfNot} ${FileExists} "$INSTDIR\wqdesk.exe"
    MessageBox MB_ICONSTOP "Another program is in $INSTDIR. Run the installer again, and choose an empty folder." /SD IDOK
    Abort "Another program is in that folder."
  ${EndIf}
  ; An older version's libraries must not stay among the new ones.
  !insertmacro RemoveProgram
  SetOutPath "$INSTDIR"
  File /r "${DIST}\wqdesk\*"
  WriteUninstaller "$INSTDIR\uninstall.exe"

  ; The shortcut starts in this folder, so that is where files are first offered to be saved.
  SetOutPath "$DOCUMENTS"
  CreateShortcut "$SMPROGRAMS\wqdesk.lnk" "$INSTDIR\wqdesk.exe"

  WriteRegStr HKCU "${CLASSES}\.wqmodel" "" "${MODEL}"
  WriteRegStr HKCU "${CLASSES}\${MODEL}" "" "wqdesk model"
  WriteRegStr HKCU "${CLASSES}\${MODEL}\DefaultIcon" "" "$INSTDIR\wqdesk.exe,0"
  WriteRegStr HKCU "${CLASSES}\${MODEL}\shell\open\command" "" '"$INSTDIR\wqdesk.exe" "%1"'
  ${RefreshShellIcons}

  WriteRegStr HKCU "${LISTING}" DisplayName "wqdesk"
  WriteRegStr HKCU "${LISTING}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${LISTING}" DisplayIcon "$INSTDIR\wqdesk.exe"
  WriteRegStr HKCU "${LISTING}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${LISTING}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${LISTING}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${LISTING}" NoModify 1
  WriteRegDWORD HKCU "${LISTING}" NoRepair 1
  SectionGetSize 0 $0
  WriteRegDWORD HKCU "${LISTING}" EstimatedSize $0
SectionEnd

Section Uninstall
  !insertmacro RemoveProgram
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"

  ; A later install in another folder owns the shortcut and the registry entries.
  ReadRegStr $0 HKCU "${LISTING}" InstallLocation
  ${If} $0 == $INSTDIR
    Delete "$SMPROGRAMS\wqdesk.lnk"
    ReadRegStr $0 HKCU "${CLASSES}\.wqmodel" ""
    ${If} $0 == "${MODEL}"
      DeleteRegKey HKCU "${CLASSES}\.wqmodel"
    ${EndIf}
    DeleteRegKey HKCU "${CLASSES}\${MODEL}"
    DeleteRegKey HKCU "${LISTING}"
    ${RefreshShellIcons}
  ${EndIf}
SectionEnd
