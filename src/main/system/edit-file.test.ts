import { linkSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect } from 'vitest'
import { put } from '../../../e2e/support/configs.ts'
import { test } from '../../../e2e/support/test.ts'
import { rewriteFile } from './edit-file.ts'

test.for([false, true])("another program's edit is not written over (hard link: %s)", (isLinked, { box }) => {
  const file = put(box, 'client/config', 'theirs')
  if (isLinked) linkSync(file, join(box.folder, 'twin'))
  expect(() => rewriteFile(file, Buffer.from('as read'), 'ours')).toThrow('has just changed it')
  expect([readFileSync(file, 'utf8'), readdirSync(dirname(file))]).toEqual(['theirs', ['config']])
})
