// The launcher for Windows. It uses no blocks in brackets, which a path or an argument could close.
import { win32 } from 'node:path'
import { interceptFile, policiesFolder, policyFile } from '../policy/files.ts'
import { asideName, LAUNCHED, SET_ASIDE } from '../system/client-environment.ts'
import { IS_NEW_ENOUGH, MESSAGES } from './fallback.ts'
import type { Target } from './targets.ts'

const isAscii = (text: string) => /^\p{ASCII}*$/u.test(text)
const system = (tool: string) => `"%SystemRoot%\\System32\\${tool}"`

/** cmd.exe reads the file in the console's code page. A path from the launcher's folder leaves the user's name out. */
function spelled(home: string, path: string): string {
  const fromLauncher = win32.relative(win32.join(home, 'bin'), path)
  const isRelative = !isAscii(path) && !win32.isAbsolute(fromLauncher)
  return isRelative ? `%~dp0${fromLauncher.replaceAll('%', '%%')}` : path.replaceAll('%', '%%')
}

/** For the names that remain, the code page is UTF-8 while they are read. Unless told not to, chcp swallows stdin. */
const inUtf8 = (lines: string) =>
  isAscii(lines)
    ? lines
    : `for /f "tokens=2 delims=:." %%p in ('${system('chcp.com')} ^<nul') do set "sluice_page=%%p"
${system('chcp.com')} 65001 <nul >nul
${lines}
if defined sluice_page ${system('chcp.com')} %sluice_page% <nul >nul`

const paths = (home: string, { runtime, entry }: Target, index: number) =>
  `set "sluice_runtime${index}=${spelled(home, runtime)}"\nset "sluice_entry${index}=${spelled(home, entry)}"`

const start = ({ kind }: Target, index: number) => `set "sluice_electron=${kind === 'desktop' ? '1' : ''}"
set "sluice_runtime=%sluice_runtime${index}%"
set "sluice_entry=%sluice_entry${index}%"
if exist "%sluice_runtime%" if exist "%sluice_entry%" goto start`

const setAside = (name: string) => `call set "${asideName(name)}=%%${name}%%"`

// cmd.exe reads on from the same offset after each command, and the file may have been rewritten by then.
const AND_EXIT = '& call exit /b %%errorlevel%%'

export const batchScript = (home: string, targets: Target[]): string =>
  `@echo off
rem Client configs name this file. Sluice rewrites it at each start, so changes are lost.
setlocal EnableExtensions DisableDelayedExpansion
set "sluice_folder=%~dp0.."
if defined SLUICE_HOME set "sluice_folder=%SLUICE_HOME%"
if "%sluice_folder:~0,1%"=="~" set "sluice_folder=%USERPROFILE%%sluice_folder:~1%"
${inUtf8(targets.map((target, index) => paths(home, target, index)).join('\n'))}

${targets.map(start).join('\n')}

set "sluice_electron="
${targets.map((_, index) => `if not exist "%sluice_entry%" set "sluice_entry=%sluice_entry${index}%"`).join('\n')}
if not exist "%sluice_entry%" goto gone
for %%n in (node.exe) do set "sluice_runtime=%%~$PATH:n"
if not defined sluice_runtime set "sluice_runtime=%ProgramFiles%\\nodejs\\node.exe"
"%sluice_runtime%" -e "${IS_NEW_ENOUGH}" <nul >nul 2>&1 || goto gone

:start
endlocal & setlocal DisableDelayedExpansion & ${SET_ASIDE.map(setAside).join(' & ')} & set "${LAUNCHED}=-" & set "NODE_OPTIONS=" & set "SLUICE_HOME=%sluice_folder%" & set "ELECTRON_RUN_AS_NODE=%sluice_electron%" & "%sluice_runtime%" "%sluice_entry%" %* ${AND_EXIT}

:gone
set sluice_command= %*
set "sluice_first=%~1"
if not defined sluice_first goto needed
if not "%sluice_first:~0,1%"=="-" goto needed
:flags
set "sluice_flag=%~1"
if not defined sluice_flag goto needed
if "%sluice_flag%"=="--" goto policies
if "%sluice_flag%"=="--upstream" goto needed
if "%sluice_flag:~0,11%"=="--transport" if not "%sluice_flag%"=="--transport=stdio" if not "%~2"=="stdio" goto needed
if "%sluice_flag:~0,2%"=="-c" goto guarded
if "%sluice_flag:~0,8%"=="--config" goto guarded
if "%sluice_flag%"=="--enable-admin-api" goto guarded
shift
goto flags

:policies
if exist "%sluice_folder%\\${policyFile('', null)}" goto guarded
if exist "%sluice_folder%\\${policiesFolder('')}\\*.yaml" goto guarded
if not exist "%sluice_folder%\\${interceptFile('')}" goto direct
${system('findstr.exe')} /r /c:"^  .ask.: .off.," <"%sluice_folder%\\${interceptFile('')}" >nul || goto guarded

:direct
>&2 echo ${MESSAGES.direct}
setlocal EnableDelayedExpansion
set sluice_command=!sluice_command: "--" = -- !
set sluice_command=!sluice_command:* -- =!
endlocal & endlocal & %sluice_command% ${AND_EXIT}

:guarded
>&2 echo ${MESSAGES.guarded}
exit /b 1

:needed
>&2 echo ${MESSAGES.needed}
exit /b 127
`.replaceAll('\n', '\r\n')
