import { useEffect, useState } from 'react'
import {
  completionOf,
  fixedCompletions,
  lookupsFor,
  spotAt,
  type Completion,
} from '../../../shared/filter/complete.ts'
import { rpc } from '../../api/connection.ts'
import { useView } from '../view.ts'
import { useSavedFilters } from './saved.ts'

const TYPING_PAUSE_MS = 40

async function fromStore(text: string, caret: number): Promise<Completion[]> {
  const { session } = useView.getState().query
  const lists = lookupsFor(spotAt(text, caret)).map(async (lookup) => {
    const values = await rpc.call('filters.values', { ...lookup, session })
    return values.map((value) => completionOf(lookup.field, value))
  })
  return (await Promise.all(lists)).flat()
}

/** What could stand at the caret. A caret of null asks for nothing. */
export function useCompletions(text: string, caret: number | null): Completion[] {
  const saved = useSavedFilters((state) => state.filters)
  const [found, setFound] = useState<Completion[]>([])

  useEffect(() => {
    if (caret === null) return undefined
    let wanted = true
    const keep = (completions: Completion[]) => wanted && setFound(completions)
    // The table tells of a store that fails, so this need not.
    const timer = setTimeout(() => void fromStore(text, caret).then(keep, () => keep([])), TYPING_PAUSE_MS)
    return () => {
      wanted = false
      clearTimeout(timer)
    }
  }, [text, caret])

  if (caret === null) return []
  const spot = spotAt(text, caret)
  // The answer to the keystroke before stays, as far as it still fits.
  const stillFits = ({ term }: Completion) =>
    lookupsFor(spot).some(
      ({ field, text: typed }) =>
        term.startsWith(field === 'args' ? 'args.' : `${field}:`) &&
        term.slice(field.length).toLowerCase().includes(typed.toLowerCase()),
    )
  const all = [
    ...(text === '' ? saved.map(({ name, filter }) => ({ term: filter, hint: name })) : []),
    ...fixedCompletions(spot),
    ...found.filter(stillFits),
  ]
  const present = text.slice(spot.start, spot.end)
  return all.filter(({ term }) => term !== present)
}
