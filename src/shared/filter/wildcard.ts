/**
 * Whether a whole text is the parts in their order, with any text between each and the next. `onGap` gets those.
 * A regular expression would do the same, but its time can grow steeply with the number of parts.
 */
export function fitsParts(text: string, parts: readonly string[], onGap?: (gap: string) => void): boolean {
  const first = parts[0] ?? ''
  if (parts.length < 2) return text === first
  if (!text.startsWith(first)) return false
  let at = first.length
  for (let index = 1; index < parts.length; index++) {
    const part = parts[index] ?? ''
    const found = index < parts.length - 1 ? text.indexOf(part, at) : text.length - part.length
    if (found < at || !text.startsWith(part, found)) return false
    onGap?.(text.slice(at, found))
    at = found + part.length
  }
  return true
}

/** Tests whether a whole text fits a pattern in which `*` stands for any text. Case does not matter. */
export function patternTest(pattern: string): (text: string) => boolean {
  const parts = pattern.toLowerCase().split('*')
  return (text) => fitsParts(text.toLowerCase(), parts)
}

export const fitsPattern = (text: string, pattern: string): boolean => patternTest(pattern)(text)
