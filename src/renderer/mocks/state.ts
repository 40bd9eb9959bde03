// The mock that is open, and what has been typed but not saved.
import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import type { Input } from '../../shared/api.ts'
import { messageOf } from '../../shared/errors.ts'
import { plural } from '../../shared/format.ts'
import type { MockFile, MockText } from '../../shared/mocks.ts'
import { isConnected, rpc } from '../api/connection.ts'
import { showScreen } from '../state/navigation.ts'
import { offerUndo, showToast } from '../state/toast.ts'
import { leftAfterSaving, withUnsaved, type Unsaved, type Version } from '../state/unsaved.ts'

interface Mocks {
  /** Null until the first list arrives. */
  files: MockFile[] | null
  /** The path of the chosen one. */
  file: string | null
  /** The chosen mock as it is on disk, once read. */
  saved: MockText | null
  error: string | undefined
  unsaved: Unsaved
  refusal: string | undefined
  view: 'entries' | 'yaml'
  dialog: 'serve' | 'record' | 'delete' | 'conflict' | null
}

const NOTHING_OPEN = { saved: null, error: undefined, refusal: undefined, dialog: null }

export const useMocks = create<Mocks>()(
  persist((): Mocks => ({ files: null, file: null, unsaved: {}, view: 'entries', ...NOTHING_OPEN }), {
    name: 'sluice.mocks',
    partialize: ({ unsaved }) => ({ unsaved }),
  }),
)
const getState = () => useMocks.getState()
const setState = (change: Partial<Mocks>) => useMocks.setState(change)

export const mockTitle = (name: string): string => name.replace(/\.yaml$/, '')

export function openMock({ saved, unsaved }: Mocks = getState()) {
  return saved ? withUnsaved(saved, unsaved) : undefined
}
export type OpenMock = NonNullable<ReturnType<typeof openMock>>

/** Counts our own writes and choices, so that a read from before one is dropped. */
let changes = 0

export async function refreshMocks(): Promise<void> {
  const before = changes
  try {
    const files = await rpc.call('mocks.list', {})
    if (changes !== before) return
    const file = (files.find((each) => each.file === getState().file) ?? files[0])?.file ?? null
    setState({ files, file, ...(file !== getState().file && NOTHING_OPEN) })
    const saved = file === null ? null : await rpc.call('mocks.read', { file })
    if (changes === before) setState({ saved, error: undefined })
  } catch (error) {
    if (isConnected() && changes === before) setState({ error: messageOf(error) })
  }
}

export function chooseMock(file: string): void {
  if (file === getState().file) return
  changes++
  setState({ file, ...NOTHING_OPEN })
  void refreshMocks()
}

function setUnsaved(file: string, edit: Version | undefined): void {
  setState({ unsaved: { ...getState().unsaved, [file]: edit }, refusal: undefined })
}

export function setText({ saved, stamp }: OpenMock, text: string): void {
  setUnsaved(saved.file, text === saved.text ? undefined : { text, stamp })
}

export function discardChanges({ saved: { file }, text, stamp }: OpenMock): void {
  setUnsaved(file, undefined)
  offerUndo('Discarded the changes', () => setUnsaved(file, { text, stamp }))
}

export async function save({ saved: { file }, text }: OpenMock, stamp: string): Promise<void> {
  try {
    const saved = await rpc.call('mocks.save', { file, text, stamp })
    changes++
    if (getState().file === file) setState({ saved })
    setUnsaved(file, leftAfterSaving(getState().unsaved[file], text, saved.stamp))
    showToast('Saved. It applies when the mock next starts.')
  } catch (error) {
    if (getState().file === file) setState({ refusal: messageOf(error) })
    else showToast(messageOf(error), true)
  }
}

export async function deleteMock(mock: OpenMock): Promise<void> {
  await rpc.call('mocks.delete', { file: mock.saved.file })
  changes++
  setUnsaved(mock.saved.file, undefined)
  await refreshMocks()
}

export async function makeMock(from: Input<'mocks.create'>): Promise<void> {
  showToast('Making the mock…')
  const { name, file, removed } = await rpc.call('mocks.create', from)
  setState({ view: 'entries' })
  chooseMock(file)
  showScreen('mocks')
  showToast(`Made ${name}${removed > 0 ? `, without ${plural(removed, 'likely secret')}` : ''}`)
}
