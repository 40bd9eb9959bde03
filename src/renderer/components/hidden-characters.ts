/** What draws nothing, passes for a space, or changes the order of the text around it. */
const HIDDEN = /((?![ \n\t])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u

/** Plain text at even places, and one hidden character at each odd one. */
export const splitAtHidden = (text: string): string[] => text.split(HIDDEN)

export const hasHidden = (text: string): boolean => HIDDEN.test(text)

export const codePointOf = (character: string): string =>
  `U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}`

/** For places that take no markup. */
export const spellHidden = (text: string): string =>
  splitAtHidden(text)
    .map((part, index) => (index % 2 ? `[${codePointOf(part)}]` : part))
    .join('')

// oxlint-disable-next-line no-control-regex -- colour codes start with the escape character
const TERMINAL_COLOURS = /\u001b\[[\d;]*m/g

export const withoutColours = (text: string): string => text.replaceAll(TERMINAL_COLOURS, '')
