// The part of the API about mocks. Their YAML may have megabytes, so it runs in a worker of its own.
import type { Handlers } from '../../shared/api.ts'
import { Survey } from '../catalogue/survey.ts'
import { mockOfCatalogue } from '../mock/from-catalogue.ts'
import { mockOfSession } from '../mock/from-session.ts'
import { checkMock, MockFolder } from '../mock/folder.ts'
import { Store } from '../store/store.ts'
import type { MethodOf } from './api-worker.ts'

const WRITE_WAIT_MS = 1000

export function mockHandlers(home: string): Handlers<MethodOf<'mocks'>> {
  const folder = new MockFolder(home)
  return {
    'mocks.list': () => folder.list(),
    'mocks.read': ({ name }) => folder.read(name),
    'mocks.check': ({ text }) => checkMock(text),
    'mocks.save': ({ name, text, stamp }) => folder.save(name, text, stamp),
    'mocks.delete'({ name }) {
      folder.remove(name)
      return null
    },
    'mocks.create'(from) {
      const store = new Store(home, WRITE_WAIT_MS)
      try {
        const mock = store.use((db) =>
          'session' in from
            ? mockOfSession(db, from.session).mock
            : mockOfCatalogue(from.server, new Survey(db, home).detail(from.server, from.source).catalogue),
        )
        return folder.add(mock)
      } finally {
        store.close()
      }
    },
  }
}
