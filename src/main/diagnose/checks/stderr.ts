// What a server says on stderr, and what that commonly means.
import { stripVTControlCharacters } from 'node:util'
import type { Evidence } from '../../../shared/findings.ts'
import type { SeenFrame } from '../check.ts'

const KEPT_LINES = 30
const LINE_CHARACTERS = 500
const SHOWN_CHARACTERS = 3500

export class StderrTail {
  readonly #lines: string[] = []

  see({ kind, text }: SeenFrame): void {
    if (kind === 'stderr' && this.#lines.push(text.slice(0, 4 * LINE_CHARACTERS)) > KEPT_LINES)
      this.#lines.shift()
  }

  /** Whole lines are left out from the start, since the end says most. */
  text(unfinished = ''): string {
    const lines = [...this.#lines, unfinished.slice(0, 4 * LINE_CHARACTERS)]
      // A progress bar rewrites its line.
      .map((line) => stripVTControlCharacters(line).trimEnd().split('\r').at(-1) ?? '')
      .filter(Boolean)
    while (lines.join('\n').length > SHOWN_CHARACTERS) lines.shift()
    return lines.join('\n')
  }
}

export const stderrEvidence = (text: string): Evidence[] => (text ? [{ label: 'Last stderr', text }] : [])

type Cause = [pattern: RegExp, advice: (found: string) => string]

/** Node's own error codes look like variables. */
const VARIABLE = '(?!ERR_|MODULE_NOT_FOUND)([A-Z][A-Z\\d]*(?:_[A-Z\\d]+)+)'
const setVariable = (name: string) =>
  `It needs the variable ${name}. Add it to "env" in the server's entry: a desktop client does not pass on your shell's variables.`

const CRASHES: Cause[] = [
  [
    /Cannot find module '((?:[/.]|[A-Z]:\\)[^']*)'|can't open file '([^']+)'/,
    (file) =>
      `The file ${file} does not exist. Build the server if it needs building, and give its absolute path: a client starts it in a folder of its own choice.`,
  ],
  [
    /Cannot find (?:module|package) '([^']+)'/,
    (name) => `The package "${name}" is not installed. Run "npm install" in the server's folder.`,
  ],
  [
    /No module named '?([\w.]+)/,
    (name) =>
      `The Python that ran it has no module "${name}". Install it there, or make the command the absolute path of the Python in your virtual environment.`,
  ],
  [
    /(?:EADDRINUSE|address already in use)(?:.{0,60}?:(\d{2,5})\b)?/i,
    (port) =>
      `${port ? `Port ${port}` : 'Its port'} is in use, perhaps by another copy of this server. Stop that, or choose another port.`,
  ],
  [new RegExp(`KeyError: '${VARIABLE}'`), setVariable],
  [
    new RegExp(`\\b${VARIABLE}\\b.{0,40}?(?:not set|required|[Mm]issing|not defined|must be|undefined)`),
    setVariable,
  ],
  [new RegExp(`(?:[Mm]issing|[Pp]lease set|[Rr]equired).{0,40}?\\b${VARIABLE}\\b`), setVariable],
  [
    /npm (?:error|ERR!) (?:code E404|404)|not found in the package registry/,
    () => 'The registry has no such package. Check its name and version in the arguments.',
  ],
  [
    /Cannot connect to the Docker daemon|error during connect.{0,200}docker/i,
    () => 'Docker is not running. Start it, then restart the server.',
  ],
  [
    /EBADENGINE|NODE_MODULE_VERSION|SyntaxError: Unexpected token '?(?:\?|\.)|(?:fetch|ReadableStream|TransformStream) is not defined/,
    () =>
      'It seems to run under another Node than it needs. Make the command the absolute path of the right one.',
  ],
  [/heap out of memory|MemoryError/, () => 'It ran out of memory. Ask for less at once, or raise its limit.'],
  [
    /ECONNREFUSED ?([\w.:]*)|[Cc]onnection refused/,
    (address) =>
      `Something that it connects to${address && `, at ${address},`} is not running. Start that first.`,
  ],
  [
    /EACCES|EPERM|EROFS|PermissionError|[Rr]ead-only file system/,
    () =>
      'It may not use a file or folder that it needs. Check the permissions, and use absolute paths: a client may start it in /.',
  ],
  [/^usage:/im, () => 'It printed its usage, so check the arguments in its entry.'],
]

const STALLS: Cause[] = [
  [
    /Ok to proceed|Need to install the following/,
    () => 'npx is asking whether to install it, and nobody can answer. Put -y first in its arguments.',
  ],
  [
    /(?:\[y\/n\]|\(y(?:es)?(?:\/no?)?\)\??|pass(?:word|phrase)[^\n]{0,60}:|press (?:enter|any key)[^\n]{0,60}|enter [^\n]{1,60}:)\s*$/i,
    () =>
      'It is asking a question that nobody can answer, since stdin carries the protocol. Give the answer in an argument or a variable.',
  ],
  [
    /(?:listening|running|started) (?:on|at) (?:port \d+|https?:\/\/|[\w.]*:\d+)/i,
    () =>
      'It has started as an HTTP server, and so does not read stdin. Start it in its stdio mode, or connect to its URL.',
  ],
  [
    /(?:open|visit|authori[sz]e|sign in|log in)[^\n]{0,80}\s+https?:\/\//i,
    () => 'It seems to wait for you to sign in. Open the address that it printed.',
  ],
  [
    /downloading|installing|will be installed|pulling|unable to find image|resolving dependencies|compiling/i,
    () =>
      'It is still being downloaded or built. Run its command once in a terminal, or install it, so that it starts at once.',
  ],
]

function adviceFrom(causes: Cause[], output: string): string | undefined {
  for (const [pattern, advice] of causes) {
    const match = pattern.exec(output)
    if (match) return advice(match.slice(1).find(Boolean) ?? '')
  }
  return undefined
}

export const crashAdvice = (stderr: string): string | undefined => adviceFrom(CRASHES, stderr)
export const stallAdvice = (output: string): string | undefined =>
  adviceFrom(STALLS, output) ?? crashAdvice(output)
