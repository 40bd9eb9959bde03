// A command typed as one line, split as Redis splits it.

const WORD = /([^ \t\r\n"']*)(?:"((?:[^"\\]|\\[^])*)"|'((?:[^'\\]|\\'|\\(?!'))*)')?(?=[ \t\r\n])/y
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', b: '\b', a: '\u0007' }
const LONGEST_INLINE = 65_536

const unescaped = (text: string) =>
  text.replaceAll(/\\(?:x([\da-fA-F]{2})|([^]))/g, (_, hex: string | undefined, char: string) =>
    hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (ESCAPES[char] ?? char),
  )

/** Undefined if it is no command. Another protocol's lines may hold a login, so they must not pass for one. */
export function inlineWords(line: Buffer): Buffer[] | undefined {
  if (line.length > LONGEST_INLINE || line.includes(0)) return undefined
  const text = line.toString('latin1')
  const words: string[] = []
  for (let at = text.search(/[^ \t\r\n]|$/); at < text.length;) {
    WORD.lastIndex = at
    const [whole, bare = '', double = '', single = ''] = WORD.exec(text) ?? []
    if (whole === undefined) return undefined
    words.push(bare + unescaped(double) + single.replaceAll("\\'", "'"))
    at += whole.length
    while (at < text.length && ' \t\r\n'.includes(text.charAt(at))) at++
  }
  return /^[\w.-]*$/.test(words[0] ?? '') ? words.map((word) => Buffer.from(word, 'latin1')) : undefined
}
