// Places in a JSON value, such as `result.content[0]["a.b"]`. Whatever is printed can be given back as a path to ignore.
import { UserError } from '../errors.ts'
import { patternTest } from '../filter/wildcard.ts'
import { tryParse } from '../json-text.ts'

export type Key = string | number

const ROOT = '$'
const BARE_KEY = /^[\p{L}\p{N}_$@/:-]+$/u

export function formatPath(keys: readonly Key[]): string {
  const parts = keys.map((key, index) => {
    if (typeof key === 'number') return `[${key}]`
    if (key === ROOT || !BARE_KEY.test(key)) return `[${JSON.stringify(key)}]`
    return index === 0 ? key : `.${key}`
  })
  return parts.join('') || ROOT
}

/** What remains to be matched of one path. Null when nothing does. */
export type Pattern = { fits: ((key: Key) => boolean) | 'any depth'; rest: Pattern } | null
type Step = NonNullable<Pattern>['fits']

const MOST_STEPS = 200
const STEP = /\[(\d+|\*)\]|\[("(?:[^"\\]|\\.)*")\]|(?:^|\.)([^.[\]"\s]+)/y

function stepOf([, index, quoted, bare = '']: RegExpExecArray): Step | undefined {
  if (index) return (key) => (index === '*' ? typeof key === 'number' : key === Number(index))
  if (quoted) {
    const name = tryParse(quoted)
    return name === undefined ? undefined : (key) => key === name
  }
  if (bare === '**') return 'any depth'
  return bare.includes('*') ? wildcard(bare) : (key) => String(key) === bare
}

function wildcard(pattern: string): Step {
  const fits = patternTest(pattern)
  return (key) => fits(String(key))
}

/** Throws a usage error that says where a path goes wrong. */
export function parsePath(path: string): Pattern {
  const steps: Step[] = []
  STEP.lastIndex = /^\$(?:$|[.[])/.test(path) ? 1 : 0
  while (STEP.lastIndex < path.length || path === '') {
    const at = STEP.lastIndex
    const match = STEP.exec(path)
    const step = match && stepOf(match)
    if (!step)
      throw new UserError(
        `Cannot read the path ${JSON.stringify(path)} at character ${at + 1}. ` +
          'Write it like result.items[*].id, **.timestamp or result["odd key"].',
        'usage',
      )
    if (steps.push(step) > MOST_STEPS)
      throw new UserError(`A path may have ${MOST_STEPS} steps at most.`, 'usage')
  }
  return steps.reduceRight<Pattern>((rest, fits) => ({ fits, rest }), null)
}

/** The reverse of `formatPath`. */
export function keysOf(path: string): Key[] {
  if (path === ROOT) return []
  return [...path.matchAll(new RegExp(STEP.source, 'g'))].map(([, index, quoted, bare = '']) =>
    index ? Number(index) : quoted ? String(tryParse(quoted)) : bare,
  )
}

/** What remains of the patterns inside the member `key`. A null among them means that one has matched. */
export function patternsWithin(patterns: readonly Pattern[], key: Key): readonly Pattern[] {
  if (patterns.length === 0) return patterns
  const within = new Set<Pattern>()
  for (let pattern of patterns) {
    for (; pattern?.fits === 'any depth'; pattern = pattern.rest) within.add(pattern)
    if (!pattern) within.add(null)
    else if (pattern.fits(key)) within.add(pattern.rest)
  }
  return [...within]
}
