// Control characters could drive the terminal, and direction marks could reorder what is shown.
export const UNSAFE = /[\p{Cc}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu
export const escaped = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`

/** Text from a server, made harmless for a terminal. */
export const plain = (text: string): string =>
  text.replaceAll(UNSAFE, (char) => (char === '\t' ? char : char === '\n' ? '\\n' : escaped(char)))

/** The same for a text of several lines. */
export const plainLines = (text: string): string =>
  text.replaceAll(UNSAFE, (char) => (char === '\t' || char === '\n' ? char : escaped(char)))
