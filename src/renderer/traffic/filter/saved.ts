import { BookmarkPlus } from 'lucide-react'
import { create } from 'zustand'
import type { Input } from '../../../shared/api.ts'
import { messageOf } from '../../../shared/errors.ts'
import type { SavedFilter } from '../../../shared/filter/api.ts'
import { onEpoch, rpc } from '../../api/connection.ts'
import type { Action } from '../../state/actions.ts'

export const useSavedFilters = create<{ filters: SavedFilter[]; error?: string; isOpen: boolean }>(() => ({
  filters: [],
  isOpen: false,
}))

const keep = (filters: SavedFilter[]) => useSavedFilters.setState({ filters, error: undefined })

function loadFilters(): void {
  rpc
    .call('filters.list', {})
    .then(keep, (error: unknown) => useSavedFilters.setState({ error: messageOf(error) }))
}

export const syncSavedFilters = (): void => void onEpoch(loadFilters)

export const saveFilter = (input: Input<'filters.save'>) => rpc.call('filters.save', input).then(keep)
export const deleteFilter = (name: string) => rpc.call('filters.delete', { name }).then(keep)

/** Another window may have changed them, so they are read again. */
export function showSavedFilters(isOpen: boolean): void {
  useSavedFilters.setState({ isOpen })
  if (isOpen) loadFilters()
}

export const saveCurrentFilter: Action = {
  label: 'Save the filter',
  icon: BookmarkPlus,
  run: () => showSavedFilters(true),
}
