// Puts into words why a script failed, for the model that has to mend it.
import { closest, distance } from 'fastest-levenshtein'
import type { ScriptLimits } from '../../../shared/gateway-config.ts'
import type { Failure, Job, Limit } from './messages.ts'

const POSITION = /^(?:script:(\d+): )+/
const UNKNOWN_GLOBAL = /attempt to .* a nil value \(global '(\w+)'\)/
const WITHHELD = new Set(['os', 'io', 'require', 'package', 'debug', 'dofile', 'loadfile'])
const SHADOWED = 'A variable named result hides the function result(…). Give the variable another name.'
const LONGEST_QUOTE = 200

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
]

function globalHint(name: string, servers: string[]): string {
  if (WITHHELD.has(name))
    return `A script has no ${name}: it reaches the outside only through the servers' tools.`
  if (servers.length === 0) return `There is no global ${name}, and there are no servers.`
  const near = closest(name, servers)
  return distance(name.toLowerCase(), near.toLowerCase()) <= Math.max(2, near.length / 3)
    ? `There is no global ${name}; did you mean the server ${near}?`
    : `There is no global ${name}. The servers are ${servers.join(', ')}.`
}

function quote(source: string, line: number | undefined): string[] {
  const text = line && source.split(/\r\n|\n\r|\n|\r/)[line - 1]?.trim()
  return text
    ? [`  ${line} | ${text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text}`]
    : []
}

export function explainFailure(failure: Failure, { source, servers }: Job): string {
  const line = Number(POSITION.exec(failure.message)?.[1]) || failure.line
  const message = failure.message.replace(POSITION, '')
  const unknown = UNKNOWN_GLOBAL.exec(message)?.[1]
  return [
    `The script failed${line ? ` at line ${line}` : ''}: ${message}`,
    ...quote(source, line),
    ...HINTS.filter(([sign]) => sign.test(message)).map(([, hint]) => hint),
    ...(unknown && unknown !== 'result' ? [globalHint(unknown, servers)] : []),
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
