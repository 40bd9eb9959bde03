import { expect, test } from 'vitest'
import { hasHidden, spellHidden } from './hidden-characters.ts'

test.each([
  ['report\u202Efdp.exe', 'report[U+202E]fdp.exe'],
  ['a\u200Bb\u00ADc\uFEFF', 'a[U+200B]b[U+00AD]c[U+FEFF]'],
  ['a\u00A0b\u2028c\u3164d\u2800', 'a[U+00A0]b[U+2028]c[U+3164]d[U+2800]'],
  ['tag\u{E0041}\u{E0100}', 'tag[U+E0041][U+E0100]'],
  ['\u007F\u0085\uD800', '[U+007F][U+0085][U+D800]'],
])('spells out what hides in %j', (text, spelt) => {
  expect(spellHidden(text)).toBe(spelt)
  expect(hasHidden(text)).toBe(true)
})

test('leaves visible text in any script alone', () => {
  expect(hasHidden('Zürich 東京 שלום 𝄞 é\n\tand more')).toBe(false)
})
