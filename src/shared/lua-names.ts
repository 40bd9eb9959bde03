// What servers and tools are called in a script.

const KEYWORDS = new Set(
  'and break do else elseif end false for function goto if in local nil not or repeat return then true until while'.split(
    ' ',
  ),
)

/** A script has these already, or is told that it has not, so no server may take one. */
export const SCRIPT_GLOBALS = [
  '_G _ENV _VERSION assert collectgarbage error getmetatable ipairs load next pairs pcall print rawequal rawget',
  'rawlen rawset select setmetatable tonumber tostring type warn xpcall coroutine math string table utf8',
  'os io require package debug dofile loadfile result json null',
].flatMap((line) => line.split(' '))

function spelt(name: string, reserved: ReadonlySet<string>): string {
  const word = name.replaceAll(/\W/gu, '_')
  return /^(?:\d|$)/.test(word) || KEYWORDS.has(word) || reserved.has(word) ? `_${word}` : word
}

/**
 * Each name as `spell` writes it. In a clash, the one that needed no change keeps it and the others get `_2`, `_3`…
 * The order in which they are given makes no difference.
 */
export function uniqueNames(
  names: Iterable<string>,
  spell: (name: string) => string,
  barred: Iterable<string> = [],
): Map<string, string> {
  const wishes = [...new Set(names)].toSorted().map((name) => ({ name, wish: spell(name) }))
  const given = new Map<string, string>()
  const taken = new Set(barred)
  const give = (name: string, unique: string) => {
    given.set(name, unique)
    taken.add(unique)
  }
  for (const { name, wish } of wishes) if (name === wish) give(name, wish)
  for (const { name, wish } of wishes) if (!given.has(name) && !taken.has(wish)) give(name, wish)
  const lastNumbers = new Map<string, number>()
  for (const { name, wish } of wishes.filter((each) => !given.has(each.name))) {
    let number = lastNumbers.get(wish) ?? 2
    while (taken.has(`${wish}_${number}`)) number++
    lastNumbers.set(wish, number)
    give(name, `${wish}_${number}`)
  }
  return given
}

export function luaNames(names: Iterable<string>, reserved: readonly string[] = []): Map<string, string> {
  const barred = new Set(reserved)
  return uniqueNames(names, (name) => spelt(name, barred), barred)
}

const escaped = (character: string) => `\\u{${character.codePointAt(0)?.toString(16)}}`

/** A server chose the text, so it must not be able to end the string. */
export const luaString = (text: string): string => `"${text.replaceAll(/["\\\p{C}]/gu, escaped)}"`

/** As the key of a Lua table. */
export const luaKey = (name: string): string =>
  spelt(name, new Set()) === name ? name : `[${luaString(name)}]`
