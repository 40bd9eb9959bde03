import type { StoredRun } from '../diff/sessions.ts'
import { configuredSecrets, secretsInWords } from '../share/configured-secrets.ts'
import { KnownSecrets } from '../share/known-secrets.ts'
import { dataFolder } from '../system/home.ts'

/** What a report on these sessions must not repeat, since it may well end up in a build's log. */
export async function secretsAround(runs: StoredRun[]): Promise<KnownSecrets> {
  const known = new KnownSecrets()
  const configured = await Promise.all(runs.map(({ db }) => configuredSecrets(db, dataFolder())))
  for (const secret of [...secretsInWords(process.argv), ...configured.flat()]) known.add(secret)
  for (const { db, session } of runs) known.learnSession(db, session)
  return known
}
