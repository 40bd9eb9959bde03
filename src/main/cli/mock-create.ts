import { existsSync, writeFileSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { messageOf, UserError } from '../../shared/errors.ts'
import { plural } from '../../shared/format.ts'
import { mockOfScan } from '../mock/from-catalogue.ts'
import { mockOfSession } from '../mock/from-session.ts'
import type { Mock } from '../mock/model.ts'
import { mockWithoutSecrets } from '../mock/secrets.ts'
import { mockText } from '../mock/write.ts'
import { configuredSecrets } from '../share/configured-secrets.ts'
import { makeFolder } from '../system/files.ts'
import { dataFolder, FILE_MODE } from '../system/home.ts'
import { catalogueTextOf } from './catalogue-file.ts'
import { openRecording } from './open-recording.ts'
import { printJson, tell } from './output.ts'

export interface CreateFlags {
  output?: string
  force?: boolean
  reveal?: boolean
  json?: boolean
}

async function mockFrom(source: string): Promise<{ mock: Mock; skipped: number; secrets?: string[] }> {
  const mock = mockOfScan(catalogueTextOf(source))
  if (mock) return { mock, skipped: 0 }
  const { store, session } = await openRecording(source)
  const secrets = await store.use((db) => configuredSecrets(db, dataFolder()))
  return { ...store.use((db) => mockOfSession(db, session)), secrets }
}

export async function create(source: string, { output, force, reveal, json }: CreateFlags): Promise<void> {
  if (json && output === undefined) throw new UserError('--json needs -o, since the mock is YAML.', 'usage')
  if (output !== undefined && !force && existsSync(output))
    throw new UserError(`${output} exists. Choose another file, or add --force to replace it.`)
  const { mock: whole, skipped, secrets } = await mockFrom(source)
  const { mock, removed } = reveal ? { mock: whole, removed: 0 } : mockWithoutSecrets(whole, secrets)
  const text = mockText(mock)
  if (output === undefined) await new Promise((done) => process.stdout.write(text, done))
  else
    try {
      makeFolder(dirname(output))
      writeFileSync(output, text, { flag: force ? 'w' : 'wx', mode: reveal ? FILE_MODE : undefined })
    } catch (error) {
      throw new UserError(`Cannot write ${output}: ${messageOf(error)}.`)
    }
  const entries = mock.entries.length
  if (json) return printJson([{ file: resolve(output ?? ''), entries, skipped, secretsRemoved: removed }])
  if (output !== undefined) tell(`wrote ${entries} ${entries === 1 ? 'entry' : 'entries'} to ${output}`)
  if (skipped > 0) tell(`left out ${plural(skipped, 'call')} that the server never answered`)
  if (removed > 0) tell(`removed ${plural(removed, 'likely secret')}; --reveal keeps them`)
}
