// What may come next at a place in a Lua script. It reads only as much Lua as that takes.

export type LuaPlace =
  | { expects: 'name' }
  | { expects: 'method' }
  | { expects: 'member'; of: string }
  | { expects: 'argument'; server: string; tool: string; given: string[] }

/** A comment, a string, a word, `..` or one other character. One that is not closed runs on to the end. */
const TOKEN =
  /(?:--)?\[(=*)\[[^]*?(?:\]\1\]|$)|--.*|"(?:[^"\\\n]|\\[^]?)*"?|'(?:[^'\\\n]|\\[^]?)*'?|\w+|\.\.|\S/g
const PROSE = /^(?:--|["']|\[=*\[)/
const CURSOR = '\0'
const isName = (token = '') => /^[a-z_]\w*$/i.test(token)

/** The index of the bracket that is open at the end, and the keys that were given directly inside it. */
function openBracket(tokens: string[]): { at: number; given: string[] } | undefined {
  const open: { at: number; given: string[] }[] = []
  for (const [at, token] of tokens.entries()) {
    if (/^[({[]$/.test(token)) open.push({ at, given: [] })
    else if (/^[)}\]]$/.test(token)) open.pop()
    else if (isName(token) && tokens[at + 1] === '=') open.at(-1)?.given.push(token)
  }
  return open.at(-1)
}

/** `before` ends where the word being typed begins. Undefined in a comment or a string. */
export function placeAfter(before: string): LuaPlace | undefined {
  const all = Array.from((before + CURSOR).matchAll(TOKEN), ([token]) => token)
  if (PROSE.test(all.pop() ?? '')) return undefined
  const tokens = all.filter((token) => !token.startsWith('--'))
  const [owner = '', last = ''] = [tokens.at(-2), tokens.at(-1)]
  if (last === ':') return { expects: 'method' }
  if (last === '.') return tokens.at(-3) === '.' ? undefined : { expects: 'member', of: owner }
  if (last === 'local' || last === 'function' || last === 'for') return undefined
  const bracket = openBracket(tokens)
  if (bracket && tokens[bracket.at] === '{' && /^[{,;]$/.test(last)) {
    const end = tokens[bracket.at - 1] === '(' ? bracket.at - 1 : bracket.at
    const [server = '', dot, tool = ''] = tokens.slice(Math.max(0, end - 3), end)
    if (dot === '.' && isName(server)) return { expects: 'argument', server, tool, given: bracket.given }
  }
  return { expects: 'name' }
}
