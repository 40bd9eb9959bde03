// Puts into words why a script failed, for the model that has to mend it.
import { closest, distance } from 'fastest-levenshtein'
import type { ScriptLimits } from '../../../shared/gateway-config.ts'
import type { Failure, Job, Limit } from './messages.ts'

const POSITION = /^(?:script:(\d+): )+/
const UNKNOWN_GLOBAL = /attempt to .* a nil value \(global '(\w+)'\)/
const WITHHELD = new Set(['os', 'io', 'require', 'package', 'debug', 'dofile', 'loadfile'])
const SHADOWED = 'A variable named result hides the function result(…). Give the variable another name.'
const LONGEST_QUOTE = 200
const LONGEST_EXAMINED = 2000

const HINTS: [RegExp, string][] = [
  [/attempt to call .* \((?:local|upvalue|global) 'result'\)/, SHADOWED],
  [
    /a promise value|got promise|compare (?:two promise|promise with|\w+ with promise)/,
    'A call gives a promise; add :await() to get its value.',
  ],
  [
    /invalid value \((?:promise|userdata)\).* for 'concat'/,
    'If the item is a call, add :await() to get its value.',
  ],
  [
    /\(method 'await'\)/,
    'Only a call of a tool has :await(), and this value is not one, or was awaited already.',
  ],
  [
    /a null value|got null/,
    "JSON's null is the value null, which is not nil and counts as true: test it with == null.",
  ],
  [
    /index a function value \(global 'result'\)/,
    'result is a function: build a table, then call result(table).',
  ],
  [
    /concatenate a table value/,
    "json.encode(value) gives a table's text. A tool's plain text is at value.content[1].text.",
  ],
]

/** Slips that show only in the line's source: the error's sign, the source's sign, and the hint. */
const SOURCE_HINTS: [RegExp, RegExp, string][] = [
  [
    / near /,
    /[{,]\s*(?:"[^"]*"\s*[:=]|\w+\s*: )|^\s*"[^"]*"\s*:|[=(]\s*\[(?![[=])/,
    'Lua writes an object as { key = value, ["other key"] = value }, and an array as { 1, 2 }.',
  ],
  [/ near /, /^```/, 'Send the script without a Markdown code fence around it.'],
  [
    / near '<\\\d+>'/,
    /[“”„‘’\u00a0]/,
    'Lua needs straight quotes, and plain spaces in place of no-break ones.',
  ],
  [/ near /, /!=|&&|\|\|/, 'Lua writes ~=, and, or and not.'],
  [/index a function value/, /\.\w+:await/, 'Call the tool first, as in server.tool():await().'],
]

function globalHint(name: string, text: string, servers: string[]): string {
  if (new RegExp(`\\w-${name}[-.({]`).test(text))
    return 'The Lua name of a server or tool has _ in place of each hyphen.'
  if (WITHHELD.has(name))
    return `A script has no ${name}: it reaches the outside only through the servers' tools.`
  if (servers.length === 0) return `There is no global ${name}, and there are no servers.`
  const near = closest(name, servers)
  return distance(name.toLowerCase(), near.toLowerCase()) <= Math.max(2, near.length / 3)
    ? `There is no global ${name}; did you mean the server ${near}?`
    : `There is no global ${name}. The servers are ${servers.join(', ')}.`
}

function hiddenServerHints(message: string, text: string, { source, servers }: Job): string[] {
  const field = /attempt to call a nil value \(field '(\w+)'\)/.exec(message)?.[1]
  return servers
    .filter(
      (name) => field && text.includes(`${name}.${field}`) && new RegExp(`\\b${name}\\s*=(?!=)`).test(source),
    )
    .map((name) => `A variable named ${name} hides the server ${name}. Give the variable another name.`)
}

const lineIn = (source: string, line: number | undefined): string =>
  (line && source.split(/\r\n|\n\r|\n|\r/)[line - 1]?.trim()) || ''

function quote(source: string, line: number | undefined): string[] {
  const text = lineIn(source, line)
  return text
    ? [`  ${line} | ${text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text}`]
    : []
}

export function explainFailure(failure: Failure, job: Job): string {
  const { source, servers } = job
  const line = Number(POSITION.exec(failure.message)?.[1]) || failure.line
  const message = failure.message.replace(POSITION, '')
  const unknown = UNKNOWN_GLOBAL.exec(message)?.[1]
  // Cut, since patterns run over it in the thread that all clients share.
  const text = lineIn(source, line).slice(0, LONGEST_EXAMINED)
  return [
    `The script failed${line ? ` at line ${line}` : ''}: ${message}`,
    ...quote(source, line),
    ...HINTS.filter(([sign]) => sign.test(message)).map(([, hint]) => hint),
    ...SOURCE_HINTS.filter(([sign, slip]) => sign.test(message) && slip.test(text)).map(([, , hint]) => hint),
    ...hiddenServerHints(message, text, job),
    ...(unknown && unknown !== 'result' ? [globalHint(unknown, text, servers)] : []),
  ].join('\n')
}

function limitText(limit: Limit, { seconds, memoryMegabytes, calls, outputMegabytes }: ScriptLimits): string {
  const output = `larger than the limit of ${outputMegabytes} MB (limits.outputMegabytes)`
  return {
    seconds: `it ran past the time limit of ${seconds} s (limits.seconds)`,
    memory: `it needed more than the memory limit of ${memoryMegabytes} MB (limits.memoryMegabytes)`,
    calls: `it made more calls than the limit of ${calls} (limits.calls)`,
    result: `its result is ${output}`,
    arguments: `a call's arguments are ${output}`,
    source: `its source is ${output}`,
  }[limit]
}

export function explainLimit(limit: Limit, line: number | undefined, { source, limits }: Job): string {
  // When time runs out, all that is known is where the script was last seen.
  const place = line ? ` ${limit === 'seconds' ? 'near' : 'at'} line ${line}` : ''
  return [`The script was stopped${place}: ${limitText(limit, limits)}.`, ...quote(source, line)].join('\n')
}

export const explainNoResult = ({ source }: Job): string =>
  `The script ended without calling result(…).${/\blocal\s+result\b/.test(source) ? ` ${SHADOWED}` : ''}`
