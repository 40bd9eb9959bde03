// The part of the API about mocks. Their YAML may have megabytes, so it runs in a worker of its own.
import type { Handlers } from '../../shared/api.ts'
import { Survey } from '../catalogue/survey.ts'
import { mockOfCatalogue } from '../mock/from-catalogue.ts'
import { mockOfSession } from '../mock/from-session.ts'
import { MockFolder } from '../mock/folder.ts'
import { configuredSecrets } from '../share/configured-secrets.ts'
import { Store } from '../store/store.ts'
import type { MethodOf } from './api-worker.ts'

const WRITE_WAIT_MS = 1000

export function mockHandlers(home: string): Handlers<MethodOf<'mocks'>> {
  const folder = new MockFolder(home)
  return {
    'mocks.list': () => folder.list(),
    'mocks.read': ({ file }) => folder.read(file),
    'mocks.check': (draft) => folder.check(draft),
    'mocks.call': ({ index, reveal, ...draft }) => folder.call(draft, index, reveal),
    'mocks.save': ({ file, text, stamp }) => folder.save(file, text, stamp),
    'mocks.delete'({ file }) {
      folder.remove(file)
      return null
    },
    async 'mocks.create'(from) {
      const store = new Store(home, WRITE_WAIT_MS)
      try {
        const mock = store.use((db) =>
          'session' in from
            ? mockOfSession(db, from.session).mock
            : mockOfCatalogue(from.server, new Survey(db, home).detail(from.server, from.source).catalogue),
        )
        return folder.add(mock, await store.use((db) => configuredSecrets(db, home)))
      } finally {
        store.close()
      }
    },
  }
}
