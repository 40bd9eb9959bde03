// The limit on nesting in JSON and TOML files. Their parsers recurse, and so does much that handles what they give.

const DEEPEST = 200

const tooDeep = () => new Error(`its values are nested more than ${DEEPEST} deep`)

export const isStackOverflow = (error: unknown): boolean =>
  error instanceof RangeError && error.message.includes('call stack')

function isTooDeep(value: unknown, depth: number): boolean {
  if (typeof value !== 'object' || value === null) return false
  return depth > DEEPEST || Object.values(value).some((member) => isTooDeep(member, depth + 1))
}

export function withinDepth(parse: () => unknown): unknown {
  try {
    const value = parse()
    if (isTooDeep(value, 1)) throw tooDeep()
    return value
  } catch (error) {
    throw isStackOverflow(error) ? tooDeep() : error
  }
}
