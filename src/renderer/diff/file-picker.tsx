import { useState, type FormEvent } from 'react'
import { LARGEST_CATALOGUE } from '../../shared/diff/api.ts'
import { formatBytes } from '../../shared/format.ts'
import { Modal, ModalButtons } from '../components/modal.tsx'
import { readBlob } from '../components/read-blob.ts'
import { Refusal } from '../components/refusal.tsx'
import { useRequest } from '../components/use-request.ts'
import { compare } from './state.ts'

const SIDES = ['Before', 'After'] as const

async function read(file: File | undefined) {
  if (!file) throw new Error('Choose a file for each side.')
  if (file.size > LARGEST_CATALOGUE)
    throw new Error(`${file.name} is larger than ${formatBytes(LARGEST_CATALOGUE)}, which no catalogue is.`)
  return { name: file.name, text: await readBlob(file, 'readAsText') }
}

export function FilePicker() {
  const [files, setFiles] = useState<{ Before?: File; After?: File }>({})
  const { error, send } = useRequest()
  const open = async () =>
    compare({ kind: 'catalogues', before: await read(files.Before), after: await read(files.After) })
  const onSubmit = (event: FormEvent) => {
    event.preventDefault()
    send(open())
  }
  return (
    <Modal title="Compare two catalogues" onDismiss={() => compare(null)}>
      <form className="diff-files" onSubmit={onSubmit}>
        <p className="soft">
          Choose two files written by <code>sluice scan --format json</code>.
        </p>
        {SIDES.map((side) => (
          <label key={side} className="line">
            <span className="caption">{side}</span>
            <input
              type="file"
              accept=".json,application/json"
              onChange={(event) => setFiles({ ...files, [side]: event.target.files?.[0] })}
            />
          </label>
        ))}
        <Refusal error={error} />
        <ModalButtons dismiss="Cancel">
          <button type="submit" className="button primary">
            Compare
          </button>
        </ModalButtons>
      </form>
    </Modal>
  )
}
