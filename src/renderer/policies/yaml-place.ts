// Where the cursor is in a YAML text. It goes by indentation and brackets, since a text being typed rarely parses.

/** Keys from the top, with 0 for an item of a list. */
export type Path = (string | 0)[]

export interface Place {
  /** Of the value that is being written, or of the map that a key is being written in. */
  path: Path
  /** In a block a bare word may become either a key or the value. */
  expects: 'key' | 'value' | 'either'
  /** What has been typed of it. */
  typed: string
}

const KEY = /^("[^"]*"|'[^']*'|[^\s"'{}[\],#][^:,{}[\]]*?) *:(?: +|$)/
const unquoted = (key: string) => key.replace(/^(["'])(.*)\1$/, '$2')

interface Level {
  column: number
  step: string | 0
}

/** Adds what the line opens to `levels`, and gives the rest of it. */
function enterLine(levels: Level[], line: string): { rest: string; hasKey: boolean } {
  let column = line.length - line.trimStart().length
  const isItem = () => /^-( |$)/.test(line.slice(column))
  // A list may stand in the same column as its key.
  const isLeft = (level: Level) =>
    level.column > column || (level.column === column && (level.step === 0 || !isItem()))
  const firstLeft = levels.findIndex(isLeft)
  if (firstLeft >= 0) levels.length = firstLeft
  while (isItem()) {
    levels.push({ column, step: 0 })
    column = line.length - line.slice(column + 1).trimStart().length
  }
  const [written = '', key] = KEY.exec(line.slice(column)) ?? []
  if (key !== undefined) levels.push({ column, step: unquoted(key) })
  return { rest: line.slice(column + written.length), hasKey: key !== undefined }
}

/** `before` is the text up to the cursor. Undefined in a comment. */
export function placeAfter(before: string): Place | undefined {
  const lines = before.split(/\r?\n/)
  const last = lines.pop() ?? ''
  const levels: Level[] = []
  for (const line of lines) if (!/^\s*(#|$)/.test(line)) enterLine(levels, line)
  const { rest, hasKey } = enterLine(levels, last)

  // One for each open bracket. Null is a map that waits for its next key.
  const open: (string | 0 | null)[] = []
  let typed = ''
  for (const [token] of rest.matchAll(/"[^"]*"?|'[^']*'?|: |(?:^| )#|./g)) {
    if (token.trim() === '#' && (token !== '#' || typed === '')) return undefined
    if (token === '{' || token === '[') open.push(token === '[' ? 0 : null)
    else if (token === '}' || token === ']') open.pop()
    else if (token === ',' && open.length > 0) open.push(open.pop() === 0 ? 0 : null)
    else if (token === ': ' && open.at(-1) === null) open.splice(-1, 1, unquoted(typed.trim()))
    else {
      typed = (typed + token).trimStart()
      continue
    }
    typed = ''
  }
  const path = [...levels.map(({ step }) => step), ...open.filter((step) => step !== null)]
  if (open.length > 0) return { path, typed, expects: open.at(-1) === null ? 'key' : 'value' }
  return { path, typed, expects: hasKey ? 'value' : 'either' }
}
