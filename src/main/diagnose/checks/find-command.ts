// Where a command is on this machine, when a client's PATH does not lead to it.
import { accessSync, constants, readdirSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { delimiter, isAbsolute, join } from 'node:path'

export interface Machine {
  isWindows: boolean
  home: string
  env: NodeJS.ProcessEnv
}

export const thisMachine = (): Machine => ({
  isWindows: process.platform === 'win32',
  home: homedir(),
  env: process.env,
})

/** `*` stands for each folder there, the highest version first, and `$NAME` for a variable. */
const EVERYWHERE = `~/.local/bin ~/bin ~/.cargo/bin ~/go/bin ~/.bun/bin ~/.deno/bin ~/.dotnet/tools ~/.volta/bin
  ~/.rye/shims ~/.pixi/bin $PNPM_HOME`
const POSIX = `/opt/homebrew/bin /usr/local/bin /home/linuxbrew/.linuxbrew/bin /opt/homebrew/opt/*/bin /opt/local/bin
  $NVM_DIR/versions/node/*/bin ~/.nvm/versions/node/*/bin ~/.local/share/fnm/node-versions/*/installation/bin
  ~/Library/Application%20Support/fnm/node-versions/*/installation/bin ~/.fnm/node-versions/*/installation/bin
  ~/.local/share/mise/shims ~/.asdf/shims ~/.nodenv/shims ~/.pyenv/shims ~/.rbenv/shims ~/.npm-global/bin
  ~/.local/share/pnpm ~/Library/pnpm ~/.yarn/bin ~/Library/Python/*/bin ~/miniconda3/bin ~/anaconda3/bin
  ~/miniforge3/bin ~/.sdkman/candidates/*/current/bin ~/.docker/bin ~/.orbstack/bin ~/.nix-profile/bin
  /Library/Frameworks/Python.framework/Versions/*/bin /Applications/Docker.app/Contents/Resources/bin
  /usr/local/go/bin /usr/local/share/dotnet /snap/bin /usr/bin /bin`
const WINDOWS = `$ProgramFiles/nodejs $APPDATA/npm $NVM_SYMLINK $APPDATA/nvm/* $LOCALAPPDATA/nvm/*
  $APPDATA/fnm/node-versions/*/installation $LOCALAPPDATA/Volta/bin $LOCALAPPDATA/pnpm
  $LOCALAPPDATA/Programs/Python/* $LOCALAPPDATA/Programs/Python/*/Scripts $APPDATA/Python/*/Scripts
  $LOCALAPPDATA/Microsoft/WinGet/Links ~/scoop/shims $ProgramData/chocolatey/bin $ProgramFiles/dotnet
  $ProgramFiles/Docker/Docker/resources/bin`
const MOST_FOUND = 5

function foldersIn(folder: string): string[] {
  try {
    return readdirSync(folder)
      .toSorted((a, b) => b.localeCompare(a, 'en', { numeric: true }))
      .map((name) => join(folder, name))
  } catch {
    return []
  }
}

function expand(pattern: string, { home, env }: Machine): string[] {
  const [first = '', ...rest] = decodeURI(pattern).split('/')
  const root = first === '~' ? home : first.startsWith('$') ? env[first.slice(1)] : '/'
  return rest.reduce(
    (folders, part) => folders.flatMap((folder) => (part === '*' ? foldersIn(folder) : join(folder, part))),
    root ? [root] : [],
  )
}

export function kindOf(path: string): 'missing' | 'folder' | 'plain' | 'executable' {
  try {
    if (statSync(path).isDirectory()) return 'folder'
  } catch {
    return 'missing'
  }
  try {
    accessSync(path, constants.X_OK)
    return 'executable'
  } catch {
    return 'plain'
  }
}

/** The files in these folders that a command's name could mean, whether or not they can be run. */
export function filesNamed(name: string, folders: string[], { isWindows, env }: Machine): string[] {
  const known = (env.PATHEXT ?? '.COM;.EXE;.BAT;.CMD').toLowerCase().split(';').filter(Boolean)
  const isComplete = !isWindows || known.some((ending) => name.toLowerCase().endsWith(ending))
  const names = isComplete ? [name] : known.map((ending) => name + ending)
  return [...new Set(folders)]
    .flatMap((folder) => names.map((each) => join(folder, each)))
    .filter((file) => ['plain', 'executable'].includes(kindOf(file)))
}

/** Absolute paths that would run, those on Sluice's own PATH first. */
export function findCommand(name: string, machine: Machine): string[] {
  const usual = `${EVERYWHERE} ${machine.isWindows ? WINDOWS : POSIX}`.split(/\s+/)
  const folders = [
    // fnm gives each shell a folder that goes with it.
    ...(machine.env.PATH ?? '').split(delimiter).filter((folder) => !folder.includes('fnm_multishells')),
    ...usual.flatMap((pattern) => expand(pattern, machine)),
  ]
  return filesNamed(name, folders.filter(isAbsolute), machine)
    .filter((file) => kindOf(file) === 'executable')
    .slice(0, MOST_FOUND)
}
