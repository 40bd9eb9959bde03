// Writes the fixture of the newest database format: format 3's file, migrated, with what is new since.
import { copyFileSync, cpSync, existsSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { openStore, recordOutgoing } from '../e2e/support/recording.ts'
import { MIGRATIONS } from '../src/main/store/schema.ts'

const FORMATS = join(import.meta.dirname, '../e2e/fixtures/formats')
const folder = join(FORMATS, `database-${MIGRATIONS.length}`)
if (existsSync(folder)) {
  console.error(`${folder} is there already. Delete it first, but only if that format is unreleased.`)
  process.exit(1)
}
const box = { home: mkdtempSync(join(tmpdir(), 'sluice-fixture-')), defer() {} }

cpSync(join(FORMATS, 'database-3'), box.home, { recursive: true })
recordOutgoing(box)
const { store, read } = openStore(box)
read((db) => db.run('VACUUM'))
store.close()

mkdirSync(folder, { recursive: true })
for (const file of ['sluice.db', 'settings.json']) copyFileSync(join(box.home, file), join(folder, file))
rmSync(box.home, { recursive: true })
