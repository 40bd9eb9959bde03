import { splitCommand } from '../../shared/command-line.ts'

const ABSOLUTE = /^(?:[a-z]:)?[\\/]/i
const PROGRAM = /[^\\/]+$/
/** Enough to name the package in `…/notes/dist/index.js`. */
const LAST_THREE = /(?<=[^\\/:])(?:[\\/][^\\/]+){3}$/

function shorten(word: string, index: number): string {
  if (!ABSOLUTE.test(word)) return word
  if (index === 0) return PROGRAM.exec(word)?.[0] ?? word
  const end = LAST_THREE.exec(word)?.[0]
  return end ? `…${end}` : word
}

/** For display. Commands mostly start with the same folders, which would be all that a narrow column shows. */
export function shortCommand(line: string): string {
  try {
    return splitCommand(line)
      .map(shorten)
      .map((word) => (/^\S+$/.test(word) ? word : `"${word}"`))
      .join(' ')
  } catch {
    // Masking a secret can take a closing quote with it.
    return line
  }
}
