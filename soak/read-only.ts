// Nothing in the data folder may be written. Files that are open already still can be, as on any Unix.
import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { bindingModes } from '../e2e/support/modes.ts'
import { drill } from './support/trouble.ts'

export function prepare() {
  const under = bindingModes()
  return under ? { under } : { skip: 'Modes bind nobody on Windows, and root only under `setpriv`.' }
}

export function run(box) {
  mkdirSync(box.home)
  // It complains of files that go while it works.
  const chmod = (mode) => void spawnSync('chmod', ['-R', mode, box.home])
  return drill(box, {
    stopsWrites: true,
    begin() {
      chmod('a-w')
      assert.throws(() => writeFileSync(join(box.home, 'probe'), ''), { code: 'EACCES' })
    },
    end: () => chmod('u+w'),
  })
}
