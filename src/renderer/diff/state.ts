import { create } from 'zustand'
import type { CatalogueSource } from '../../shared/diff/api.ts'
import type { CallRow, SessionRow } from '../../shared/model.ts'
import { updateSettings, useService } from '../state/service.ts'

export type Comparison =
  | { kind: 'pick a call'; call: CallRow }
  | { kind: 'pick a session'; session: SessionRow }
  | { kind: 'pick files' }
  | { kind: 'catalogues'; before: CatalogueSource; after: CatalogueSource }
  | { kind: 'calls'; before: number; after: number }
  | { kind: 'sessions'; before: string; after: string }

export const useComparison = create<{ open: Comparison | null }>(() => ({ open: null }))
export const compare = (open: Comparison | null): void => useComparison.setState({ open })

const NONE: string[] = []

export const useIgnoredPaths = (): string[] => useService(({ settings }) => settings?.ignoredPaths ?? NONE)

export function setIgnored(path: string, isIgnored: boolean): Promise<void> {
  const others = (useService.getState().settings?.ignoredPaths ?? NONE).filter((each) => each !== path)
  return updateSettings({ ignoredPaths: isIgnored ? [...others, path] : others })
}
