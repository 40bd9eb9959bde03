import { expect } from 'vitest'
import { mockUpstream } from '../../../e2e/support/mock-upstream.ts'
import { test } from '../../../e2e/support/test.ts'
import { callbackUrl, openCallback } from './callback.ts'

test('sign-ins share a fixed port, whichever ends first, but not with a stranger', async ({ box }) => {
  const { port, close } = await mockUpstream(box)
  await expect(openCallback(box.home, port)).rejects.toThrow('already in use')
  close()
  const open = async (name) => {
    const callback = await openCallback(box.home, port)
    box.defer(() => callback.close())
    void callback.visited.then((visit) => visit.answer(`${name} got ${visit.query.get('code')}`))
    return callback
  }
  const [first, second, third] = [await open('first'), await open('second'), await open('third')]
  const visit = ({ state }) =>
    fetch(`${callbackUrl(port)}?code=c&state=${state}`).then((page) => page.text(), String)
  expect([await visit(second), await visit(first)]).toEqual(['second got c\n', 'first got c\n'])
  first.close()
  second.close()
  await expect.poll(() => visit(second)).toContain('not the sign-in')
  expect(await visit(third)).toBe('third got c\n')
})
