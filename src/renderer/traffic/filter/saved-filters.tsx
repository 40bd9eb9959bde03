import { Bookmark, Pencil, Trash2 } from 'lucide-react'
import { Popover } from 'radix-ui'
import { useState } from 'react'
import { LONGEST_FILTER_NAME, type SavedFilter } from '../../../shared/filter/api.ts'
import { IconButton } from '../../components/icon-button.tsx'
import { Refusal } from '../../components/refusal.tsx'
import { useRequest } from '../../components/use-request.ts'
import { setFilter, useView } from '../view.ts'
import { deleteFilter, saveFilter, showSavedFilters, useSavedFilters } from './saved.ts'

interface NameFormProps {
  label: string
  verb: string
  name?: string
  onSubmit: (name: string) => void
}

function NameForm({ label, verb, name: given = '', onSubmit }: NameFormProps) {
  const [name, setName] = useState(given)
  return (
    <form
      className="line"
      onSubmit={(event) => {
        event.preventDefault()
        onSubmit(name)
      }}
    >
      <span className="field grow">
        <input
          aria-label={label}
          placeholder={label}
          autoFocus
          maxLength={LONGEST_FILTER_NAME}
          value={name}
          onFocus={(event) => event.target.select()}
          onChange={(event) => setName(event.target.value)}
        />
      </span>
      <button type="submit" className="button primary" disabled={name.trim() === ''}>
        {verb}
      </button>
    </form>
  )
}

function FilterList() {
  const { filters, error: loadError } = useSavedFilters()
  const current = useView((view) => (view.filterError ? '' : view.filterText.trim()))
  const [renaming, setRenaming] = useState<string>()
  const [deleted, setDeleted] = useState<SavedFilter[]>([])
  const { error, send } = useRequest()
  const canSave = current !== '' && !filters.some(({ filter }) => filter === current)

  const restorable = deleted.filter((gone) => !filters.some(({ name }) => name === gone.name))

  const remove = (saved: SavedFilter) =>
    send(
      deleteFilter(saved.name).then(() =>
        setDeleted((others) => [...others.filter(({ name }) => name !== saved.name), saved]),
      ),
    )
  const restore = (saved: SavedFilter) =>
    send(saveFilter(saved).then(() => setDeleted((all) => all.filter((each) => each !== saved))))

  const row = ({ name, filter }: SavedFilter) =>
    name === renaming ? (
      <NameForm
        label="New name"
        verb="Rename"
        name={name}
        onSubmit={(next) =>
          send(saveFilter({ name: next, filter, replaces: name }).then(() => setRenaming(undefined)))
        }
      />
    ) : (
      <div className="line">
        <Popover.Close className="menu-item grow" title={filter} onClick={() => setFilter(filter)}>
          <span className="clipped strong">{name}</span>{' '}
          <span className="clipped grow mono soft">{filter}</span>
        </Popover.Close>
        <IconButton action={{ label: `Rename ${name}`, icon: Pencil, run: () => setRenaming(name) }} />
        <IconButton action={{ label: `Delete ${name}`, icon: Trash2, run: () => remove({ name, filter }) }} />
      </div>
    )

  return (
    <>
      {canSave && (
        <NameForm
          label="Name this filter"
          verb="Save"
          onSubmit={(name) => send(saveFilter({ name, filter: current }).then(() => showSavedFilters(false)))}
        />
      )}
      <Refusal error={error ?? loadError} />
      {filters.length > 0 && (
        <ul>
          {filters.map((each) => (
            <li key={each.name}>{row(each)}</li>
          ))}
        </ul>
      )}
      {restorable.map((saved) => (
        <p key={saved.name} className="line" role="status">
          <span className="clipped grow soft" title={saved.filter}>
            Deleted “{saved.name}”
          </span>
          <button
            type="button"
            className="button"
            aria-label={`Undo deleting ${saved.name}`}
            onClick={() => restore(saved)}
          >
            Undo
          </button>
        </p>
      ))}
      {filters.length + restorable.length === 0 && !canSave && (
        <p className="soft">Type a filter, then save it here under a name.</p>
      )}
    </>
  )
}

export function SavedFilters() {
  const isOpen = useSavedFilters((state) => state.isOpen)
  const applied = useView(({ query }) => query.filter)
  const isSaved = useSavedFilters(({ filters }) => filters.some(({ filter }) => filter === applied))
  return (
    <Popover.Root open={isOpen} onOpenChange={showSavedFilters}>
      <Popover.Trigger className="icon-button" aria-label="Saved filters" title="Saved filters">
        <Bookmark fill={isSaved ? 'currentColor' : 'none'} />
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          className="popup saved-filters"
          aria-label="Saved filters"
          align="end"
          sideOffset={6}
          collisionPadding={8}
        >
          <FilterList />
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  )
}
