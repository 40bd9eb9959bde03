// A command as one line and as its words. Quoting is a shell's, but nothing is expanded.

/** Matches a word so far that is, or with one more backslash becomes, a Windows path. */
const WINDOWS_PATH = /(?:^|=)(?:[a-z]:|\.{1,2}|\\|%\w+%)(?:\\|$)/i
/** A path is looked for only this far into a word, since each backslash has the word read again. */
const LONGEST_LEAD = 1000
const OPERATOR = /^(?:\|\|?|&&?|;|<|\d?>>?(?:&\d)?)(?=\s|$)/

/** A backslash escapes only a quote or a space, and nothing in a Windows path, which may end in one. */
export function splitCommand(line: string): string[] {
  const words: string[] = []
  let word: string | undefined
  let quote: string | undefined
  let isPath = false
  for (let at = 0; at < line.length; at++) {
    const [char, next] = [line.charAt(at), line.charAt(at + 1)]
    if (word === undefined) {
      // A lone backslash is what is left of a command pasted from several lines.
      if (/\s/.test(char) || (char === '\\' && /\s/.test(next))) continue
      const operator = OPERATOR.exec(line.slice(at))?.[0]
      if (operator)
        throw new Error(`No shell runs this, so ${operator} has no meaning. Quote it, or use sh -c "…".`)
      word = ''
      isPath = false
    }
    const isEscapable = quote ? quote === '"' && next === '"' : /["'\s]/.test(next)
    if (char === '\\' && word.length <= LONGEST_LEAD) isPath ||= WINDOWS_PATH.test(word)
    if (char === '\\' && isEscapable && !isPath) word += line.charAt(++at)
    else if (char === quote) quote = undefined
    else if (!quote && (char === '"' || char === "'")) quote = char
    else if (quote || !/\s/.test(char)) word += char
    else {
      words.push(word)
      word = undefined
    }
  }
  if (quote) throw new Error(`A ${quote} is never closed.`)
  return word === undefined ? words : [...words, word]
}

function quoted(word: string): string {
  if (/^[\w@%+=:,./~\\-]*[\w@%+=:,./~-]$/.test(word)) return word
  return /"|\\$/.test(word) ? `'${word.replaceAll("'", `'"'"'`)}'` : `"${word}"`
}

/** A line that `splitCommand` turns back into these words. */
export const joinCommand = (words: readonly string[]): string => words.map(quoted).join(' ')
