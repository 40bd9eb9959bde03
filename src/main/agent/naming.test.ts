import { expect, test } from 'vitest'
import { nameIn } from './naming.ts'

const named = (text) => nameIn({ content: { type: 'text', text } })

test("a model's answer is made a safe name, or is no name", () => {
  expect(['"User Login.yaml"', '../../etc/passwd', 'NUL', '```\nstock-check\n```'].map(named)).toEqual([
    'user-login',
    'etc-passwd',
    'nul-mock',
    'stock-check',
  ])
  for (const text of [
    '',
    '../..',
    'I cannot help.',
    'Sure! a-name',
    'one\ntwo',
    'x'.repeat(300),
    'a '.repeat(20),
  ])
    expect(named(text), text).toBeUndefined()
  expect(nameIn({ content: [{ type: 'text', text: 'in-a-list' }] })).toBe('in-a-list')
  expect(nameIn({ content: { type: 'image', data: '' } })).toBeUndefined()
})
