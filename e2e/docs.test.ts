import { existsSync, globSync, readFileSync } from 'node:fs'
import { dirname, join, relative, resolve } from 'node:path'
import { expect, test } from 'vitest'
import { proxyFlagList } from '../src/main/cli/proxy-flags.ts'
import { ROOT } from './support/sandbox.ts'

const textsOf = (...patterns) =>
  new Map(
    globSync(patterns, { cwd: ROOT }).map((file) => [
      join(ROOT, file),
      readFileSync(join(ROOT, file), 'utf8'),
    ]),
  )
const pages = textsOf('*.md', 'docs/**/*.md')
const proseOf = (text) => text.replaceAll(/^```.*?^```/gms, '')

/** As GitHub names them. */
const anchorsOf = (text) =>
  [...proseOf(text).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  )

const links = [...pages].flatMap(([page, text]) =>
  [...proseOf(text).matchAll(/(?:\]\(|src(?:set)?=")(?!\w+:)([^)"#]*)#?([^)"]*)/g)].map(
    ([, path, anchor]) => ({
      from: relative(ROOT, page),
      to: path ? resolve(dirname(page), path) : page,
      anchor,
    }),
  ),
)

test('every link leads to a file and a heading that exist', () => {
  const isBroken = ({ to, anchor }) =>
    !existsSync(to) || (anchor && !anchorsOf(pages.get(to)).includes(anchor))
  expect(links.length).toBeGreaterThan(100)
  expect(links.filter(isBroken)).toEqual([])
})

test('every page and picture is linked to', () => {
  const linked = new Set(links.filter(({ from, to }) => join(ROOT, from) !== to).map(({ to }) => to))
  const files = globSync('docs/**/*.*', { cwd: ROOT })
  expect(files.filter((file) => !linked.has(join(ROOT, file)))).toEqual([])
})

test('every page that the source names exists', () => {
  const named = [...textsOf('src/**/*.{ts,tsx}').values()].flatMap(
    (text) => text.match(/\bdocs\/[\w/-]+\.md/g) ?? [],
  )
  expect(named.length).toBeGreaterThan(0)
  expect(named.filter((page) => !pages.has(join(ROOT, page)))).toEqual([])
})

test("every one of the proxy's flags is in the manual", () => {
  const flags = new Set([...pages.values()].join('\n').match(/--[\w-]+/g))
  expect(proxyFlagList().filter(([name]) => !flags.has(`--${name}`))).toEqual([])
})
