import { X } from 'lucide-react'
import { useState } from 'react'
import { rpc } from '../api/connection.ts'
import { ActionButton } from '../components/action-button.tsx'
import { TextField } from '../components/form.tsx'
import { IconButton } from '../components/icon-button.tsx'
import { Modal, ModalButtons } from '../components/modal.tsx'
import { useRequest } from '../components/use-request.ts'
import { optionalPath } from '../routes/draft.ts'
import { attempt } from '../state/toast.ts'
import { addFile, addFolder } from './actions.ts'
import { Path } from './path.tsx'
import { addPlace, showInventory, useClients, type PlaceKind } from './state.ts'

const HINTS = {
  folder: 'Sluice looks there for the project files of every client that it knows.',
  file: 'JSON, JSON with comments, or TOML.',
}

const close = () => useClients.setState({ adding: null })

/** A browser cannot tell the path of what is picked in it, so there the user types one. */
export function PlaceDialog({ kind }: { kind: PlaceKind }) {
  const [typed, setTyped] = useState('')
  const { isBusy, error, send } = useRequest()
  const path = optionalPath(typed)
  return (
    <Modal title={(kind === 'folder' ? addFolder : addFile).label} form onDismiss={close}>
      <form
        className="form"
        onSubmit={(event) => {
          event.preventDefault()
          if (path) send(addPlace(path).then(close))
        }}
      >
        <TextField
          label="Full path"
          className="mono"
          hint={HINTS[kind]}
          problem={error}
          value={typed}
          onChange={setTyped}
        />
        <ModalButtons dismiss="Cancel">
          <button type="submit" className="button primary" disabled={isBusy || !path}>
            Add
          </button>
        </ModalButtons>
      </form>
    </Modal>
  )
}

export function Places({ places }: { places: string[] }) {
  const remove = (path: string) => attempt(rpc.call('clients.removePlace', { path }).then(showInventory))
  return (
    <section className="connect-section" aria-label="Projects and files">
      <header>
        <div className="grow">
          <h2>Projects and files</h2>
          <p className="soft">Servers can also be set in a project, or in a file of your own.</p>
        </div>
        <ActionButton action={addFolder} />
        <ActionButton action={addFile} />
      </header>
      {places.length > 0 && (
        <ul className="card places">
          {places.map((path) => (
            <li key={path} className="line">
              <Path path={path} />
              <IconButton
                action={{ label: `Stop listing ${path}`, icon: X, run: () => remove(path) }}
                title="Stop listing it. What is connected stays so."
              />
            </li>
          ))}
        </ul>
      )}
    </section>
  )
}
