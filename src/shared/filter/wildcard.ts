/** Tests whether a whole text fits a pattern in which `*` stands for any text. Case does not matter. */
export function patternTest(pattern: string): (text: string) => boolean {
  const [first = '', ...rest] = pattern.toLowerCase().split('*')
  const last = rest.pop()
  return (text) => {
    const subject = text.toLowerCase()
    if (last === undefined) return subject === first
    if (!subject.startsWith(first)) return false
    let at = first.length
    for (const part of rest) {
      const found = subject.indexOf(part, at)
      if (found < 0) return false
      at = found + part.length
    }
    return subject.length - last.length >= at && subject.endsWith(last)
  }
}

export const fitsPattern = (text: string, pattern: string): boolean => patternTest(pattern)(text)
