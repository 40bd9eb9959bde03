// The launcher for macOS and Linux. It needs nothing from PATH, and reads nothing from stdin.
import { interceptFile, policiesFolder, policyFile } from '../policy/files.ts'
import { asideName, LAUNCHED, SET_ASIDE } from '../system/client-environment.ts'
import { IS_NEW_ENOUGH, MESSAGES } from './fallback.ts'
import type { Target } from './targets.ts'

const quoted = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`

/** Where people have Node, as words of the shell. */
const NODE_PLACES = [
  '"$(command -v node)"',
  '/opt/homebrew/bin/node',
  '/usr/local/bin/node',
  '/usr/bin/node',
  '"$HOME"/.nvm/versions/node/*/bin/node',
  '"$HOME"/.volta/tools/image/node/*/bin/node',
  '"$HOME"/.asdf/installs/nodejs/*/bin/node',
  '"$HOME"/.local/share/mise/installs/node/*/bin/node',
  '"$HOME"/.local/share/fnm/node-versions/*/installation/bin/node',
  '"$HOME/Library/Application Support"/fnm/node-versions/*/installation/bin/node',
]

/** Linux refuses to start a program with a variable of 128 KiB. */
const LONGEST_SNAPSHOT = 130_000

const setAside = (name: string) =>
  `  if [ "\${${name}+set}" ]; then export ${asideName(name)}="$${name}"; unset ${name}; fi`

const start = ({ kind, runtime, entry }: Target) => `start ${kind} ${quoted(runtime)} ${quoted(entry)} "$@"`

export const shellScript = (home: string, targets: Target[], nodePlaces = NODE_PLACES): string => `#!/bin/sh
# Client configs name this file. Sluice rewrites it at each start, so changes are lost.
sluice_home=${quoted(home)}
case $SLUICE_HOME in
  '') ;;
  '~' | '~/'*) sluice_home=$HOME\${SLUICE_HOME#?} ;;
  *) sluice_home=$SLUICE_HOME ;;
esac

start() {
  [ -f "$2" ] && [ -x "$2" ] && [ -f "$3" ] || return 0
  # The shell has added and dropped variables already, but Linux still shows those that the client gave.
  sluice_given=-
  if [ -r /proc/$$/environ ]; then sluice_given=$(command -p base64 /proc/$$/environ 2>/dev/null) || sluice_given=-; fi
  [ \${#sluice_given} -lt ${LONGEST_SNAPSHOT} ] || sluice_given=-
${SET_ASIDE.map(setAside).join('\n')}
  export ${LAUNCHED}="$sluice_given" SLUICE_HOME="$sluice_home"
  if [ "$1" = desktop ]; then export ELECTRON_RUN_AS_NODE=1; fi
  shift
  exec "$@"
}

${targets.map(start).join('\n')}

for sluice_entry in ${targets.map(({ entry }) => quoted(entry)).join(' ')}; do
  [ -f "$sluice_entry" ] || continue
  for sluice_node in ${nodePlaces.join(' \\\n    ')}; do
    [ -x "$sluice_node" ] || continue
    NODE_OPTIONS= "$sluice_node" -e ${quoted(IS_NEW_ENOUGH)} </dev/null >/dev/null 2>&1 || continue
    start npm "$sluice_node" "$sluice_entry" "$@"
  done
done

# There is no Sluice. A stdio server that nothing guards can do without it.
needed() { echo ${quoted(MESSAGES.needed)} >&2; exit 127; }
guarded() { echo ${quoted(MESSAGES.guarded)} >&2; exit 1; }

sluice_name=
case $1 in -*) ;; *) needed ;; esac
while [ $# -gt 0 ] && [ "$1" != -- ]; do
  case $1 in
    -c* | --config | --config=* | --enable-admin-api) guarded ;;
    --transport) [ "$2" = stdio ] || needed ;;
    --transport=stdio) ;;
    --transport=* | --upstream | --upstream=*) needed ;;
    --name) sluice_name=$2 ;;
    --name=*) sluice_name=\${1#*=} ;;
  esac
  shift
done
[ $# -gt 1 ] || needed
shift

[ -e "$sluice_home/${policyFile('', null)}" ] && guarded
case $sluice_name in
  # Only Sluice could work out this server's file name, so any policy may be its own.
  '' | .* | *[!A-Za-z0-9._\\ -]*)
    for sluice_policy in "$sluice_home/${policiesFolder('')}"/*.yaml; do [ -e "$sluice_policy" ] && guarded; done ;;
  *) [ -e "$sluice_home/${policiesFolder('')}/$sluice_name.yaml" ] && guarded ;;
esac
if [ -e "$sluice_home/${interceptFile('')}" ]; then
  command -p grep -q '"ask": *"off"' "$sluice_home/${interceptFile('')}" || guarded
fi
echo ${quoted(MESSAGES.direct)} >&2
exec "$@"
`
